machine:
  kubelet:
    # Sampling each container's usage every 10 s is a quarter of an idle kubelet's work.
    extraArgs: {housekeeping-interval: 5m}
    extraConfig: {serializeImagePulls: false}
  files:
    - op: create
      path: /var/lab/audit/webhook.yaml
      permissions: 0o644
      content: |
        apiVersion: v1
        kind: Config
        clusters: [{name: audit, cluster: {server: "${AUDIT_WEBHOOK}"}}]
        contexts: [{name: audit, context: {cluster: audit}}]
        current-context: audit
  pods:
    # Sets the clock of a node that comes out of a snapshot.
    - apiVersion: v1
      kind: Pod
      metadata: {name: lab-clock, namespace: kube-system}
      spec:
        hostNetwork: true
        containers:
          - name: clock
            image: registry.lab/busybox
            command: [nc, -ll, -p, "${CLOCK_PORT}", -e, sh, -c, 'read -r now && date -s "@$now" +set']
            securityContext: {capabilities: {add: [SYS_TIME]}}
cluster:
  # They host the tenant.
  allowSchedulingOnControlPlanes: true
  network: {cni: {name: none}}
  proxy: {disabled: true}
  coreDNS: {disabled: true}
  etcd:
    advertisedSubnets: ["${SUBNET}"]
    extraArgs: {heartbeat-interval: "1000", election-timeout: "5000"}
  apiServer:
    auditPolicy: ${AUDIT_POLICY}
    # Collecting garbage less often shortens an emulated start.
    env: {GOGC: "400", GOMEMLIMIT: 400MiB}
    extraArgs:
      audit-webhook-config-file: /lab/webhook.yaml
      audit-webhook-batch-max-wait: 100ms
      audit-webhook-batch-throttle-enable: "false"
      audit-webhook-initial-backoff: 100ms
      # These serve large clusters, and cost a small one much of its start.
      enable-priority-and-fairness: "false"
      watch-cache: "false"
      # It would ask etcd every minute how many objects of each kind there are.
      etcd-count-metric-poll-period: 0s
    extraVolumes: [{hostPath: /var/lab/audit/webhook.yaml, mountPath: /lab/webhook.yaml, readonly: true}]
  # Alone, there is no one to elect, and renewing a lease keeps an emulated node busy.
  controllerManager:
    env: {GOMAXPROCS: "1"}
    extraArgs: &election
      leader-elect: "${ELECT}"
      leader-elect-lease-duration: 90s
      leader-elect-renew-deadline: 60s
  scheduler:
    env: {GOMAXPROCS: "1"}
    extraArgs: *election
