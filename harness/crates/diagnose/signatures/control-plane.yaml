# etcd, the API server and the controller manager.

- cause: etcd-not-bootstrapped
  holds: api-reached
  patience: 45s
  lingers: true
  when: ['etcd is waiting to join the cluster']
  matches: ['[talos] etcd is waiting to join the cluster, if this node is the first node in the cluster']
- cause: etcd-member-stale
  holds: api-reached
  weight: fatal
  when: ['cluster ID mismatch|has already been bootstrapped|permanently removed from the cluster|Peer URLs already exists|error validating peerURLs|not a member of the etcd cluster|etcd data directory is not empty|ignored streaming request; ID mismatch']
  matches: ['the member has been permanently removed from the cluster']
- cause: etcd-data-damaged
  holds: api-reached
  weight: fatal
  when: ['etcdserver: corrupt cluster|found data inconsistency with peers|failed to recover v3 backend|walpb: crc mismatch|Was the raft log corrupted|wal: max entry size limit|snap: snapshot file']
  matches: ['panic: failed to recover v3 backend from snapshot']
- cause: control-plane-disk-slow
  holds: api-reached
  weight: hint
  explains: [etcd-down]
  when: ['slow fdatasync|wal: sync duration of']
  matches: ['{"level":"warn","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"8.2s","expected-duration":"1s"}']
- cause: etcd-out-of-space
  holds-from: api-reached
  when: ['database space exceeded']
  matches: ['etcdserver: mvcc: database space exceeded']
- cause: version-skew
  holds: api-reached
  weight: fatal
  when: ['incompatible with current running cluster|invalid downgrade; server version|cluster cannot be downgraded']
  matches: ['invalid downgrade; server version is lower than determined cluster version']
- cause: etcd-join-failed
  holds: api-reached
  patience: 1m
  when: ['failed to build initial etcd cluster|error adding member|error getting etcd member list|failed promoting member|cannot fetch cluster info from peer urls|not enough started members|too many learner members|etcd join failed|etcd cluster join failed|etcdserver: unhealthy cluster|error execution phase check-etcd|control-plane-join/etcd|Failed to get etcd status for']
  # That is how a bootstrap ends the first start.
  unless: ['context canceled']
  matches: ['retrying error: error adding member: etcdserver: unhealthy cluster']
  misses: ['Failed to run pre stage: failed to build initial etcd cluster: context canceled']
- cause: etcd-no-quorum
  holds: api-reached
  patience: 30s
  when: ['etcdserver: no leader|failed to publish local member to cluster through raft']
  matches: ['rpc error: code = Unavailable desc = etcdserver: no leader']
- cause: node-ip-unsuitable
  holds: api-reached
  weight: vague
  patience: 1m
  lingers: true
  when: ['service[etcd](Waiting): Waiting for etcd spec']
  matches: ['service[etcd](Waiting): Waiting for etcd spec']
- cause: etcd-down
  holds: api-reached
  weight: fatal
  when: ['service[etcd]', '(Failed)|$restart']
  unless: ['context canceled|$pull']
  matches: ['service[etcd](Waiting): Error running Containerd(etcd), going to restart forever: exit code 1']
- cause: etcd-down
  holds: api-reached
  patience: 1m
  when: [':2379|service[etcd](Running): Health check failed', '$no-answer|etcdserver: request timed out']
  matches: ['dial tcp 127.0.0.1:2379: connect: connection refused']
- cause: etcd-down
  holds: api-reached
  weight: vague
  patience: 5m
  when: ['startAllServices|waiting for etcd to be healthy', 'service etcd to be up|not in expected state|service is not healthy']
  matches: ['task startAllServices (1/1): service "etcd" to be "up"']
- cause: api-server-down
  holds: api-reached
  when: ['CrashLoopBackOff', 'container=kube-apiserver|kube-apiserver-']
  patience: 1m
  unless: ['kube-apiserver-client']
  matches: ['kube-apiserver-a   0/1   CrashLoopBackOff   9']
- cause: api-server-down
  holds: api-reached
  weight: vague
  when: ['error execution phase wait-control-plane|The API server is not healthy after|kube-apiserver is not healthy after']
  matches: ["error execution phase wait-control-plane: couldn't initialize a Kubernetes cluster"]
- cause: controller-manager-down
  holds: csr-approved
  patience: 1m
  when: ['CrashLoopBackOff', 'kube-controller-manager']
  matches: ['kube-controller-manager-a   0/1   CrashLoopBackOff   9']
- cause: server-settings-differ
  holds: api-reached
  weight: fatal
  when: ['critical configuration value mismatch|critical configuration mismatched']
  matches: ['failed to validate server configuration: critical configuration value mismatch']
