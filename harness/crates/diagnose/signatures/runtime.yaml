# containerd and the other container runtimes, and the pod network that they set up.

- cause: runtime-api-missing
  holds: kubelet-started
  weight: fatal
  when: ['unknown service runtime.v1|CRI v1 runtime API is not implemented']
  matches: ['rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService']
- cause: runtime-state-damaged
  holds: kubelet-started
  weight: fatal
  when: ['failed to recover state|metadata.v1.bolt: invalid database|freepages: failed to get all reachable pages|invalid freelist page']
  matches: ['"error":"failed to recover state: failed to get metadata for stored sandbox"']
- cause: runtime-config-invalid
  holds: kubelet-started
  weight: fatal
  when: ['failed to load TOML|invalid plugin config|invalid cri image config|invalid disabled plugin URI|no corresponding runtime configured|failed to unmarshal TOML']
  matches: ['containerd: failed to load TOML: /etc/containerd/config.toml: (3, 1): unexpected token']
- cause: snapshotter-unusable
  holds: kubelet-started
  weight: fatal
  when: ['does not support d_type|snapshotter cannot be enabled for|not supported as upperdir']
  matches: ['"overlayfs" snapshotter cannot be enabled for "/var/lib/rancher"']
- cause: runtime-down
  holds: kubelet-started
  weight: fatal
  when: ['container runtime is not running|could not connect to the container runtime|validate CRI v1 runtime API for endpoint|Failed to run CRI service|Cannot connect to the Docker daemon|containerd.service: Failed with result|containerd exited|failed to create new CRI runtime service|failed to get docker version|[ERROR CRI]']
  matches: ['[ERROR CRI]: container runtime is not running']
- cause: runtime-down
  holds: kubelet-started
  weight: fatal
  when: ['service[cri]|service[containerd]', '(Failed)|$restart']
  matches: ['service[cri](Waiting): Error running Process(["/bin/containerd"]), going to restart forever: exit status 1']
- cause: runtime-down
  holds: kubelet-started
  patience: 30s
  when: ['containerd.sock|crio.sock|dockershim.sock|cri-dockerd.sock', 'connect: no such file or directory|connect: connection refused']
  matches: ['dial unix /run/containerd/containerd.sock: connect: no such file or directory']
- cause: runtime-down
  holds: ready
  patience: 30s
  when: ['container runtime is down|container runtime is not up|Container runtime sanity check failed']
  matches: ['"Skipping pod synchronization" err="container runtime is down"']
- cause: runtime-stalled
  holds: ready
  when: ['pleg was last seen active']
  matches: ['PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s']
  misses: ['PLEG is not healthy: pleg has yet to be successful']
- cause: cni-config-invalid
  holds: ready
  patience: 30s
  when: ['failed to find plugin|invalid cni config|error parsing configuration list|incompatible CNI versions|Error validating CNI config']
  matches: ['failed to find plugin "flannel" in path [/opt/cni/bin]']
- cause: pod-cidr-missing
  holds: ready
  patience: 30s
  when: ['pod cidr not assigned|required IPv4 PodCIDR not available|CIDRNotAvailable|Kubenet does not have netConfig|no remaining CIDRs left']
  matches: ['Error registering network: node "a" pod cidr not assigned']
- cause: service-ip-unreachable
  holds: ready
  patience: 1m
  when: ['10.96.0.1:443|10.43.0.1:443|10.233.0.1:443|10.100.0.1:443|172.20.0.1:443', $no-answer]
  matches: ['Get "https://10.96.0.1:443/api/v1/pods": dial tcp 10.96.0.1:443: i/o timeout']
- cause: cni-not-ready
  holds: ready
  after: registered
  patience: 1m
  when: ['NetworkPluginNotReady|cni plugin not initialized|cni config uninitialized|Container runtime network not ready|Unable to update cni config|No CNI configuration file in']
  unless: ['failed to load cni during init']
  matches: ['"Container runtime network not ready" networkReady="reason:NetworkPluginNotReady"']
- cause: cni-not-ready
  holds: ready
  weight: vague
  patience: 1m
  after: registered
  when: ['CrashLoopBackOff|Init:Error', 'kube-flannel|calico-node|aws-node|kube-router|weave-net|cilium-']
  unless: ['cilium-operator']
  matches: ['kube-flannel-ds-a   0/1   CrashLoopBackOff   9']
- cause: kernel-feature-missing
  holds: ready
  patience: 1m
  when: ['Failed to check br_netfilter']
  matches: ['Failed to check br_netfilter: stat /proc/sys/net/bridge/bridge-nf-call-iptables: no such file or directory']
