{{- if .Values.clusterApi.enabled -}}
{{- $name := .Release.Name -}}
{{- $workers := .Values.workers -}}
{{- $labels := dict "cluster.x-k8s.io/cluster-name" $name "cluster.x-k8s.io/deployment-name" (print $name "-workers") -}}
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: {{ $name }}
spec:
  controlPlaneEndpoint: {host: {{ .Values.address }}, port: 6443}
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
    kind: MusterControlPlane
    name: {{ $name }}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: MusterControlPlane
metadata:
  name: {{ $name }}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MusterMachineTemplate
metadata:
  name: {{ $name }}-workers
spec: {template: {spec: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: {{ $name }}-workers
  annotations:
    # With these, a MachineDeployment that names no size begins at none, and keeps the one it has.
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: {{ $workers.scaler.maxReplicas | default 100 | quote }}
    {{- if $workers.scaler.maxReplicas }}
    cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: {{ quote $workers.scaler.provisionTimeout }}
    # By these the autoscaler judges whether a pod would fit, while there is no Node to go by.
    capacity.cluster-autoscaler.kubernetes.io/cpu: "1"
    capacity.cluster-autoscaler.kubernetes.io/memory: 1Gi
    {{- end }}
spec:
  clusterName: {{ $name }}
  {{- if not (kindIs "invalid" $workers.replicas) }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  selector: {matchLabels: {{ toJson $labels }}}
  strategy: {type: RollingUpdate, rollingUpdate: {deletePolicy: Newest}}
  template:
    metadata: {labels: {{ toJson $labels }}}
    spec:
      clusterName: {{ $name }}
      bootstrap:
        configRef:
          apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
          kind: TalosConfigTemplate
          name: {{ include "tenant.talosTemplate" . }}
      infrastructureRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
        kind: MusterMachineTemplate
        name: {{ $name }}-workers
{{- if $workers.healthCheck.startupTimeout }}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata:
  name: {{ $name }}-workers
spec:
  clusterName: {{ $name }}
  selector: {matchLabels: {{ toJson $labels }}}
  nodeStartupTimeout: {{ quote $workers.healthCheck.startupTimeout }}
  {{- $limit := toString $workers.healthCheck.maxUnhealthy }}
  maxUnhealthy: {{ if hasSuffix "%" $limit }}{{ quote $limit }}{{ else }}{{ $limit }}{{ end }}
  unhealthyConditions:
    - {type: Ready, status: "False", timeout: 5m}
    - {type: Ready, status: Unknown, timeout: 5m}
{{- end }}
{{- end }}
