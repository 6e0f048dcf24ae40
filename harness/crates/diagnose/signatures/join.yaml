# A node's requests to its cluster, by the kubelet, Talos, kubeadm, k0s, k3s and RKE2. Go's errors
# say at which step of a connection each ended.

- cause: proxy-in-the-way
  holds: api-reached
  when: [$api, 'proxyconnect tcp|Proxy Authentication Required']
  unless: [$pull]
  matches: ['Get "https://a:6443/api/v1/nodes": proxyconnect tcp: dial tcp 192.0.2.3:3128: i/o timeout']
- cause: endpoint-name-unknown
  holds: api-reached
  when: ['$api|StaticEndpointController', 'no such host']
  unless: [$pull]
  matches: ['Get "https://a:6443/api/v1/nodes": dial tcp: lookup a on 192.0.2.53:53: no such host']
- cause: dns-unreachable
  holds: api-reached
  patience: 20s
  when: [$api, 'dial tcp: lookup']
  unless: [$pull]
  matches: ['Get "https://a:6443/api/v1/nodes": dial tcp: lookup a on 192.0.2.53:53: server misbehaving']
- cause: wrong-ca
  holds: api-reached
  when: ['$api|Unable to write event|Failed to list *v1.|Failed to watch', 'signed by unknown authority']
  unless: ['$pull|webhook|:10250']
  matches: ['Post "https://a:6443/api/v1/nodes": x509: certificate signed by unknown authority']
  misses: ['Head "https://registry.example/v2/a": x509: certificate signed by unknown authority']
- cause: wrong-ca
  holds: api-reached
  weight: fatal
  when: ['are pinned|cluster CA found in cluster-info configmap is invalid|token CA hash does not match|not pinned']
  matches: ['none of the public keys "sha256:ab" are pinned']
- cause: endpoint-not-in-certificate
  holds: api-reached
  when: ['$api|Unable to write event', $other-name]
  unless: ['$pull|webhook|:10250']
  matches: ['Post https://lb:6443/api/v1/nodes: x509: certificate is valid for kubernetes, not lb']
- cause: clock-skew
  holds: api-reached
  when: [$api, 'not yet valid: current time', 'Z is before|0 is before']
  unless: [$pull]
  matches: ['Get "https://a:6443/api/v1/nodes": x509: certificate has expired or is not yet valid: current time 2020-01-01T00:00:00Z is before 2021-01-01T00:00:00Z']
- cause: clock-skew
  holds: api-reached
  when: ['the certificate is not valid yet']
  matches: ['failure loading ca certificate: the certificate is not valid yet']
- cause: certificate-expired
  holds: api-reached
  when: [$api, 'certificate has expired']
  unless: ['$pull|webhook']
  matches: ['Get "https://a:6443/api/v1/nodes": x509: certificate has expired or is not yet valid: current time 2022-01-01T00:00:00Z is after 2021-01-01T00:00:00Z']
- cause: endpoint-not-tls
  holds: api-reached
  when: [$api, 'server gave HTTP response to HTTPS client|does not look like a TLS handshake|oversized record received']
  unless: [$pull]
  matches: ['Get "https://a:6443/api/v1/nodes": http: server gave HTTP response to HTTPS client']
- cause: handshake-stalls
  holds: api-reached
  patience: 30s
  when: [$api, 'TLS handshake timeout']
  unless: ['$pull|webhook']
  matches: ['Get "https://a:6443/api/v1/nodes": net/http: TLS handshake timeout']
- cause: admission-webhook-down
  holds: registered
  when: ['register node|Error updating node status|create the Node', 'failed calling webhook']
  matches: ['"Unable to register node with API server" err="Internal error occurred: failed calling webhook \"a.example\": connection refused"']
- cause: api-server-down
  holds: api-reached
  patience: 30s
  when: ['//localhost:6443|//127.0.0.1:6443|//[::1]:6443|server localhost:6443|server 127.0.0.1:6443', 'connection refused|was refused']
  matches: ['Get "https://localhost:6443/api?timeout=32s": dial tcp [::1]:6443: connect: connection refused']
- cause: endpoint-unreachable
  holds: api-reached
  patience: 30s
  when: [$api, $no-answer]
  unless: ['$pull|webhook|10.96.0.1:443|10.43.0.1:443|10.233.0.1:443|10.100.0.1:443|172.20.0.1:443|discovery.talos.dev']
  matches: ['Get "https://192.0.2.1:6443/api/v1/nodes": dial tcp 192.0.2.1:6443: connect: no route to host']
  misses: ['Get "http://127.0.0.1:10248/healthz": dial tcp 127.0.0.1:10248: connect: connection refused']
- cause: endpoint-unreachable
  holds: api-reached
  weight: vague
  patience: 30s
  when: ['failed to get CA certs|Failed to connect to proxy|Failed to request cluster-info|abort connecting to API servers|connection to the server|validate the identity of the API Server']
  matches: ['level=error msg="Failed to connect to proxy. Empty dialer response"']

- cause: cluster-info-forbidden
  holds: authenticated
  when: ['configmaps cluster-info', 'is forbidden|not found']
  matches: ['configmaps "cluster-info" is forbidden: User "system:anonymous" cannot get resource "configmaps"']
- cause: node-password-rejected
  holds: authenticated
  when: ['Node password rejected|unable to verify password for node|unable to verify hash for node']
  matches: ['Node password rejected, duplicate hostname or contents of the file may not match']
- cause: bootstrap-token-malformed
  holds: authenticated
  weight: fatal
  when: ['invalid token CA hash length|invalid token format|failed to decode join token|wrong token type|no join token given|was not of the form|--token is required|the bootstrap token is invalid']
  matches: ['Error: failed to decode join token: illegal base64 data at input byte 8']
# Only a control plane, which has yet to make its own token and roles, gets any patience for these.
- cause: bootstrap-token-rejected
  holds: authenticated
  patience: 0s
  when: ['certificate signing request: Unauthorized|certificate signing request: the server has asked for|a JWS signature|no JWS signed token|is invalid for this cluster|encrypted with different token|failed to verify JWS signature|token is not valid|invalid bearer token']
  unless: ['service account|serviceaccount|Unable to authenticate the request']
  matches: ['cannot create certificate signing request: Unauthorized', 'could not find a JWS signature in the cluster-info ConfigMap']
- cause: bootstrap-token-rejected
  holds: authenticated
  when: ['cannot create certificate signing request', 'system:anonymous']
  matches: ['cannot create certificate signing request: forbidden: User "system:anonymous" cannot create resource']
- cause: bootstrap-token-rejected
  holds: authenticated
  when: ['/v1-k3s/|/v1-rke2/|retrieve configuration from server|retrieve agent configuration|validate token', '401 Unauthorized|not authorized']
  matches: ['failed to retrieve configuration from server: https://127.0.0.1:6444/v1-k3s/config: 401 Unauthorized']
- cause: client-certificate-expired
  holds: authenticated
  when: ['Current certificate is expired|currently active client certificate has expired']
  matches: ['"Current certificate is expired"']
# The API server's own log says why it turns a client away.
- cause: client-certificate-expired
  holds: authenticated
  when: ['Unable to authenticate the request', 'x509: certificate has expired']
  unless: ['Z is before']
  matches: ['"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid"']
- cause: credentials-rejected
  holds: authenticated
  patience: 30s
  when: ['Unable to authenticate the request', 'x509:']
  matches: ['"Unable to authenticate the request" err="x509: certificate signed by unknown authority"']
- cause: credentials-rejected
  holds: authenticated
  patience: 30s
  when: [': Unauthorized|err=Unauthorized|has asked for the client to provide credentials']
  unless: ['$pull|401 Unauthorized|nodes/proxy|refreshing pod status|You must be logged in']
  matches: ['"Unable to register node with API server" err="Unauthorized"']
- cause: no-client-certificate
  holds: authenticated
  weight: vague
  patience: 1m
  when: ['User system:anonymous|No valid client certificate is found']
  matches: ['nodes "a" is forbidden: User "system:anonymous" cannot get resource "nodes"']

- cause: csr-forbidden
  holds: csr-created
  past: authenticated
  patience: 0s
  when: ['certificatesigningrequests', 'is forbidden', 'User system:bootstrap:|User kubelet-bootstrap']
  matches: ['certificatesigningrequests.certificates.k8s.io is forbidden: User "system:bootstrap:abcdef" cannot create resource']
- cause: csr-denied
  holds: csr-approved
  past: csr-created
  weight: fatal
  when: ['certificate signing request is denied|CSR status: Denied']
  unless: ['kubelet-serving']
  matches: ['certificate signing request is denied, reason: Policy']
- cause: csr-pending
  holds: csr-approved
  past: csr-created
  patience: 30s
  when: ['request was not signed|CSR status: Pending', 'client-kubelet|system:bootstrap|kubelet-bootstrap|timed out waiting']
  unless: ['kubelet-serving']
  matches: ['kubernetes.io/kube-apiserver-client-kubelet: certificate request was not signed: timed out waiting for the condition']
- cause: csr-not-signed
  holds: csr-issued
  past: csr-approved
  patience: 30s
  when: ['CSR status: Approved;', 'client-kubelet|system:bootstrap|kubelet-bootstrap']
  matches: ['CSR status: Approved; csr-a 9m kubernetes.io/kube-apiserver-client-kubelet']
- cause: serving-csr-pending
  holds: ready
  past: csr-issued
  patience: 1m
  when: ['CSR status: Pending', 'kubelet-serving']
  matches: ['CSR status: Pending; csr-a 9m kubernetes.io/kubelet-serving system:node:a']

- cause: admission-refused
  holds: registered
  weight: fatal
  past: csr-issued
  when: ['register node|create the Node|updating node status', 'denied the request|denied request|ValidatingAdmissionPolicy']
  matches: ['"Unable to register node with API server" err="admission webhook \"a.example\" denied the request: no"']
- cause: node-name-mismatch
  holds: registered
  weight: fatal
  past: csr-issued
  when: ['cannot modify node|is not allowed to modify node|can only access node lease with the same name|can only access CSINode with the same name']
  matches: ['nodes "b" is forbidden: node "a" cannot modify node "b"']
- cause: node-name-invalid
  holds: registered
  weight: fatal
  past: csr-issued
  when: ['register node', 'is invalid:|is not allowed to set the following labels']
  matches: ['"Unable to register node with API server" err="Node \"A_1\" is invalid: metadata.name"']
- cause: node-name-taken
  holds: registered
  weight: fatal
  when: ['already exists in the cluster|duplicate node name found']
  matches: ['a Node with name "a" and status "Ready" already exists in the cluster']
- cause: node-ip-not-on-host
  holds: registered
  when: ["not found in the host's network interfaces|failed to get node address from cloud provider that matches ip|can't get ip address of node"]
  matches: ["failed to validate nodeIP: node IP: \"192.0.2.9\" not found in the host's network interfaces"]
- cause: registration-forbidden
  holds: registered
  when: ['register node', 'is forbidden: User']
  unless: ['system:anonymous']
  matches: ['"Unable to register node with API server" err="nodes is forbidden: User \"kubelet\" cannot create resource"']
- cause: node-not-registered
  holds: registered
  weight: vague
  patience: 2m
  when: ['error uploading crisocket|Error writing Crisocket|Error getting node err=node|NodeCreationFailure|Instances failed to join|Node failed to report startup|NodeStartupTimeout|Waiting for a node with matching ProviderID|WaitingForNodeRef']
  matches: ['error execution phase kubelet-start: error uploading crisocket: timed out waiting for the condition']
- cause: node-not-registered
  holds: registered
  weight: vague
  patience: 2m
  when: ['error getting node: nodes|] node |find expected node with IPs|Unable to register node', 'not found|find expected node|Unable to register node']
  unless: ['lister']
  matches: ['controller failed {"error": "error getting node: nodes \"a\" not found"}']
- cause: release-waits-for-nodes
  holds: registered
  when: ['MachineDeployment|MachinePool', "status: 'InProgress'|not ready. status: InProgress"]
  matches: ["Helm install failed: timeout waiting for: [MachineDeployment/a/md0 status: 'InProgress']"]
- cause: cloud-controller-missing
  holds: ready
  patience: 1m
  when: ['node.cloudprovider.kubernetes.io/uninitialized', 'untolerated taint|had taint|Taints:']
  matches: ['1 node(s) had untolerated taint {node.cloudprovider.kubernetes.io/uninitialized: true}']
- cause: kubelet-silent
  holds: ready
  when: ['Kubelet stopped posting node status|Kubelet never posted node status']
  matches: ['Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.']
- cause: unknown
  holds: ready
  weight: vague
  patience: 1m
  when: ['Node status: NotReady']
  unless: ['SchedulingDisabled']
  matches: ['Node status: NotReady; a NotReady <none> 5m v1.34.3']
