# yaml-language-server: $schema=schema.json
name: token-from-release-secret
about: The token Job has not run, and the token Secret is made by hand from the release's own Secret.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, slow]
steps:
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - apply:
      secrets:
        id: {cluster: management, secret: tenant-talos-secrets, key: bootstrapTokenId}
        secret: {cluster: management, secret: tenant-talos-secrets, key: bootstrapTokenSecret}
      manifest:
        apiVersion: v1
        kind: Secret
        metadata: {name: "bootstrap-token-${secret.id}", namespace: kube-system}
        type: bootstrap.kubernetes.io/token
        stringData:
          token-id: ${secret.id}
          token-secret: ${secret.secret}
          usage-bootstrap-authentication: "true"
          auth-extra-groups: system:bootstrappers:kubeadm:default-node-token
  - expect: {reach: ready, within: 90s}
