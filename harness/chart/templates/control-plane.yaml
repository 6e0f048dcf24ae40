{{- if not .Values.kamaji.enabled -}}
{{- $name := .Release.Name -}}
{{- $labels := merge (dict "kamaji.clastix.io/name" $name) .Values.controlPlane.selector -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  type: LoadBalancer
  loadBalancerIP: {{ .Values.address }}
  allocateLoadBalancerNodePorts: false
  selector: {kamaji.clastix.io/name: {{ $name }}}
  ports: [{name: kube-apiserver, port: 6443}, {name: talos-trustd, port: 50001}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  # One replica, replaced outright: that needs no leader election, whose renewals would keep an
  # emulated management node busy.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # As a sidecar, it is ready before the other two start. They would slow it down, give up on
      # it, and then sit out the kubelet's back-off.
      initContainers:
        - name: kube-apiserver
          restartPolicy: Always
          # Collecting garbage less often shortens an emulated start.
          env: [{name: GOGC, value: "400"}, {name: GOMEMLIMIT, value: 400MiB}]
          image: {{ .Values.registry }}/kube-apiserver:{{ .Values.kubernetesVersion }}
          args:
            - --advertise-address={{ .Values.address }}
            - --allow-privileged=true
            - --authorization-mode=Node,RBAC
            - --client-ca-file=/pki/ca.crt
            # It runs outside the tenant, where a webhook's cluster IP leads nowhere.
            - --enable-aggregator-routing=true
            - --enable-bootstrap-token-auth=true
            - --etcd-compaction-interval=0
            - --etcd-prefix=/{{ .Release.Namespace }}_{{ $name }}
            - --etcd-servers={{ required "datastore must be set" .Values.datastore }}
            - --kubelet-client-certificate=/pki/kubelet-client.crt
            - --kubelet-client-key=/pki/kubelet-client.key
            - --kubelet-preferred-address-types=InternalIP
            - --service-account-issuer=https://kubernetes.default.svc.cluster.local
            - --service-account-key-file=/pki/sa.key
            - --service-account-signing-key-file=/pki/sa.key
            - --service-cluster-ip-range={{ .Values.serviceSubnet }}
            - --tls-cert-file=/pki/apiserver.crt
            - --tls-private-key-file=/pki/apiserver.key
            - --token-auth-file=/pki/tokens.csv
            {{- include "tenant.smallClusterArgs" . | nindent 12 }}
            {{- include "tenant.auditArgs" . | nindent 12 }}
          # Ten minutes to start: an emulated API server needs far more than Kamaji's 30 s.
          startupProbe:
            httpGet: {scheme: HTTPS, port: 6443, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 300
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 6443, path: /readyz}
            periodSeconds: 30
            timeoutSeconds: 25
          volumeMounts:
            - {name: pki, mountPath: /pki, readOnly: true}
            - {name: audit, mountPath: /audit, readOnly: true}
      containers:
        - name: kube-controller-manager
          image: {{ .Values.registry }}/kube-controller-manager:{{ .Values.kubernetesVersion }}
          env: [{name: GOMAXPROCS, value: "1"}]
          args:
            - --allocate-node-cidrs=true
            - --cluster-cidr={{ .Values.podSubnet }}
            - --cluster-signing-cert-file=/pki/ca.crt
            - --cluster-signing-key-file=/pki/ca.key
            - --controllers=*,bootstrapsigner,tokencleaner
            - --kubeconfig=/pki/kube-controller-manager.conf
            - --leader-elect=false
            - --root-ca-file=/pki/ca.crt
            - --secure-port=0
            - --service-account-private-key-file=/pki/sa.key
            - --use-service-account-credentials=true
          volumeMounts: [{name: pki, mountPath: /pki, readOnly: true}]
        - name: kube-scheduler
          image: {{ .Values.registry }}/kube-scheduler:{{ .Values.kubernetesVersion }}
          env: [{name: GOMAXPROCS, value: "1"}]
          args:
            - --kubeconfig=/pki/kube-scheduler.conf
            - --leader-elect=false
            - --secure-port=0
          volumeMounts: [{name: pki, mountPath: /pki, readOnly: true}]
      volumes:
        - name: pki
          projected:
            sources: [{secret: {name: {{ $name }}-ca}}, {secret: {name: {{ $name }}-control-plane}}]
        - name: audit
          configMap: {name: {{ $name }}-audit}
{{- end }}
