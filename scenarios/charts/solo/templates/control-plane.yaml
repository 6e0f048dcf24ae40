{{- $name := .Release.Name -}}
{{- $labels := dict "app.kubernetes.io/name" "solo" "app.kubernetes.io/instance" $name | toJson -}}
{{- $webhook := dict "cluster" (dict "server" (required "auditUrl must be set" .Values.auditUrl)) -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-api
spec:
  selector: {{ $labels }}
  ports: [{port: 6443, targetPort: 8443}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-audit
data:
  policy.yaml: {{ .Files.Get "files/audit-policy.yaml" | quote }}
  webhook.yaml: {{ include "solo.kubeconfig" $webhook | quote }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
spec:
  serviceName: {{ $name }}-api
  replicas: 1
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # As sidecars, each is up before the next starts, so that none gives up and is backed off.
      initContainers:
        - name: etcd
          restartPolicy: Always
          image: {{ include "solo.image" (list . "etcd") }}
          env: [{name: GOMAXPROCS, value: "1"}]
          args:
            - --data-dir=/data
            - --listen-client-urls=http://127.0.0.1:2379
            - --advertise-client-urls=http://127.0.0.1:2379
            - --listen-peer-urls=http://127.0.0.1:2380
            - --listen-metrics-urls=http://0.0.0.0:2381
          startupProbe:
            httpGet: {port: 2381, path: /health}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          volumeMounts: [{name: data, mountPath: /data}]
        - name: kube-apiserver
          restartPolicy: Always
          image: {{ include "solo.image" (list . "kube-apiserver") }}
          # Collecting garbage less often shortens an emulated start.
          env: [{name: GOGC, value: "400"}, {name: GOMEMLIMIT, value: 400MiB}]
          args:
            - --advertise-address={{ .Values.endpoint }}
            - --audit-policy-file=/audit/policy.yaml
            - --audit-webhook-batch-max-wait=100ms
            - --audit-webhook-batch-throttle-enable=false
            - --audit-webhook-config-file=/audit/webhook.yaml
            - --audit-webhook-initial-backoff=100ms
            - --authorization-mode=Node,RBAC
            - --client-ca-file=/authority/tls.crt
            - --enable-bootstrap-token-auth=true
            - --enable-priority-and-fairness=false
            - --etcd-servers=http://127.0.0.1:2379
            - --secure-port=8443
            - --service-account-issuer=https://kubernetes.default.svc.cluster.local
            - --service-account-key-file=/server/accounts.key
            - --service-account-signing-key-file=/server/accounts.key
            - --service-cluster-ip-range=10.95.0.0/16
            - --tls-cert-file=/server/serving.crt
            - --tls-private-key-file=/server/serving.key
            - --token-auth-file=/server/users.csv
            - --watch-cache=false
          startupProbe:
            httpGet: {scheme: HTTPS, port: 8443, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 300
          volumeMounts:
            - {name: audit, mountPath: /audit, readOnly: true}
            - {name: authority, mountPath: /authority, readOnly: true}
            - {name: server, mountPath: /server, readOnly: true}
      containers:
        - name: kube-controller-manager
          image: {{ include "solo.image" (list . "kube-controller-manager") }}
          env: [{name: GOMAXPROCS, value: "1"}]
          args:
            - --allocate-node-cidrs=true
            - --cluster-cidr=10.243.0.0/16
            - --cluster-signing-cert-file=/authority/tls.crt
            - --cluster-signing-key-file=/authority/tls.key
            # Only those that a join, and its diagnosis, need.
            - --controllers=csrapproving,csrsigning,nodeipam,nodelifecycle,root-ca-cert-publisher,serviceaccount,tokencleaner
            - --kubeconfig=/server/controllers.conf
            - --leader-elect=false
            - --root-ca-file=/authority/tls.crt
            - --secure-port=0
            - --use-service-account-credentials=true
          volumeMounts:
            - {name: authority, mountPath: /authority, readOnly: true}
            - {name: server, mountPath: /server, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: audit, configMap: {name: {{ $name }}-audit}}
        - {name: authority, secret: {secretName: {{ .Values.authority }}}}
        - {name: server, secret: {secretName: {{ $name }}-server}}
