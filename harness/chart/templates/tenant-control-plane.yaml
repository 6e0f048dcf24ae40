{{- if .Values.kamaji.enabled -}}
{{- $emulated := .Values.kamaji.emulated -}}
apiVersion: kamaji.clastix.io/v1alpha1
kind: TenantControlPlane
metadata:
  name: {{ .Release.Name }}
spec:
  kubernetes:
    version: {{ .Values.kubernetesVersion }}
    kubelet: {preferredAddressTypes: [InternalIP]}
  networkProfile:
    address: {{ required "address must be set" .Values.address }}
    podCidr: {{ .Values.podSubnet }}
    serviceCidr: {{ .Values.serviceSubnet }}
  controlPlane:
    service:
      serviceType: LoadBalancer
    deployment:
      replicas: 1
      registrySettings: {registry: {{ .Values.registry }}}
      additionalVolumes: [{name: audit, configMap: {name: {{ .Release.Name }}-audit}}]
      additionalVolumeMounts:
        apiServer: [{name: audit, mountPath: /audit, readOnly: true}]
      {{- if $emulated }}
      strategy: {type: Recreate}
      probes:
        # Each probe is a TLS handshake, which takes CPU from the start that it waits for.
        startup: {periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 60}
        liveness: {periodSeconds: 60, timeoutSeconds: 50}
        readiness: {periodSeconds: 15, timeoutSeconds: 25, failureThreshold: 6}
      {{- end }}
      extraArgs:
        apiServer:
          # The lab has no Konnectivity, and outside the tenant a webhook's cluster IP leads nowhere.
          - --enable-aggregator-routing=true
          {{- include "tenant.auditArgs" . | nindent 10 }}
        {{- if $emulated }}
          {{- include "tenant.smallClusterArgs" . | nindent 10 }}
        # These start beside the API server. They would give up on it, and sit out the kubelet's back-off.
        controllerManager: &patient
          - --authentication-skip-lookup=true
          - --leader-elect-lease-duration=60s
          - --leader-elect-renew-deadline=45s
          - --leader-elect-retry-period=10s
        scheduler: *patient
        {{- end }}
{{- end }}
