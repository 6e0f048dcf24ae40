{{- if and .Values.clusterApi.enabled .Values.workers.scaler.maxReplicas -}}
{{- $name := print .Release.Name "-cluster-autoscaler" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinedeployments/scale, machinesets, machines, machinepools]
    verbs: [get, list, watch, update]
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [mustermachinetemplates], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata: {labels: {app: {{ $name }}}}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      containers:
        - name: cluster-autoscaler
          image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.1
          command:
            - /cluster-autoscaler
            - --cloud-provider=clusterapi
            - --kubeconfig=/admin/super-admin.svc
            - --clusterapi-cloud-config-authoritative
            - --node-group-auto-discovery=clusterapi:namespace={{ .Release.Namespace }},clusterName={{ .Release.Name }}
            - --leader-elect=false
            # A lab's workers are idle, and a scenario expects them to stay.
            - --scale-down-enabled=false
          volumeMounts: [{name: admin, mountPath: /admin, readOnly: true}]
      volumes: [{name: admin, secret: {secretName: {{ .Release.Name }}-admin-kubeconfig}}]
{{- end }}
