# Pulls. Only those of an image that a stage needs can hold a node, so a workload's is no cause.

- image-for: storage-ready
  when: ['installer|task install']
  matches: ['failed to pull image "factory.talos.dev/installer/abc:v1.10.6"']
- image-for: kubelet-started
  when: ['service[kubelet]|/kubelet:|/kubelet@|rke2-runtime|hyperkube|ERROR ImagePull']
  matches: ['failed to pull image "ghcr.io/siderolabs/kubelet:v1.31"']
- image-for: api-reached
  when: ['service[etcd]|/etcd:|kube-apiserver:|kube-controller-manager:|hardened-etcd|hardened-kubernetes']
  matches: ['failed to pull image "registry.k8s.io/kube-apiserver:v1.34.3"']
- image-for: ready
  when: ['sandbox image|/pause:|-pause:|flannel|cilium|calico|kube-proxy|kube-router|kube-ovn|install-cni|amazon-k8s-cni|antrea|weave-']
  matches: ['failed to get sandbox image "registry.k8s.io/pause:3.10"']
# Talos itself pulls only what its services need.
- image-for: kubelet-started
  when: ['[talos]']
  matches: ['[talos] retrying error: failed to pull image "registry.example/x:1"']

- cause: registry-rate-limited
  when: [$pull, '429 Too Many Requests|toomanyrequests']
  matches: ['failed to pull image "a": 429 Too Many Requests']
- cause: image-rejected
  when: ['failed to parse image reference|image verification failed|verification denied by matched rule|no match for platform in manifest|invalid reference format']
  matches: ['failed to pull image "a": no match for platform in manifest: not found']
- cause: image-not-found
  when: [$pull, ': not found|manifest unknown|404 Not Found']
  matches: ['failed to pull image: kubelet:v1.31: not found']
- cause: registry-denied
  when: [$pull, '401 Unauthorized|403 Forbidden|pull access denied|no basic auth credentials|failed to authorize|authentication required']
  unless: [$no-answer, 'x509:|no such host']
  matches: ['failed to pull image "a": unexpected status: 403 Forbidden']
- cause: clock-skew
  when: [$pull, 'not yet valid: current time', 'is before']
  matches: ['failed to pull image "a": x509: certificate has expired or is not yet valid: current time 1970-01-01T00:00:09Z is before 2025-01-01T00:00:00Z']
- cause: registry-untrusted
  when: [$pull, 'x509:|server gave HTTP response to HTTPS client|does not look like a TLS handshake']
  matches: ['failed to pull image "a": x509: certificate signed by unknown authority']
- cause: registry-answer-invalid
  when: ['unexpected media type text/html|unsupported media type|unexpected commit digest|failed size validation']
  matches: ['failed to unpack image: unexpected media type text/html for sha256:ab']
- cause: registry-unreachable
  when: [$pull, 'no such host']
  matches: ['failed to pull image "a": dial tcp: lookup a on 192.0.2.53:53: no such host']
- cause: dns-unreachable
  when: [$pull, ': lookup', $resolver-silent]
  matches: ['failed to pull image "a": dial tcp: lookup a on 192.0.2.53:53: server misbehaving']
- cause: registry-unreachable
  when: [$pull, 'dial tcp|TLS handshake timeout|connection reset by peer|proxyconnect|Client.Timeout exceeded|timeout awaiting response headers']
  matches: ['failed to pull image "a": dial tcp 192.0.2.1:443: connect: connection refused']
# A bootstrap cuts the first pull of etcd's image short.
- cause: image-pull-failed
  patience: 10s
  lingers: true
  when: [$pull]
  unless: ['context canceled']
  matches: ['failed to pull image "a": unexpected EOF']
# containerd warns of it without the image's name.
- cause: registry-answer-invalid
  weight: hint
  explains: [image-pull-failed]
  when: ['reference for unknown type: text/html']
  matches: ['WARN[0610] reference for unknown type: text/html']
