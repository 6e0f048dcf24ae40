# The kubelet's checks as it starts, and kubeadm's before it.

- cause: swap-on
  holds: kubelet-started
  weight: fatal
  when: ['running with swap on is not supported|[ERROR Swap]']
  matches: ['failed to run Kubelet: running with swap on is not supported, please disable swap']
- cause: kubelet-flag-unknown
  holds: kubelet-started
  weight: fatal
  when: ['unknown flag: --', 'kubelet|server.go']
  matches: ['"command failed" err="failed to parse kubelet flag: unknown flag: --x"']
- cause: api-server-config-invalid
  holds: api-reached
  weight: fatal
  when: ['Error: unknown flag: --|error while parsing encryption provider|invalid authentication config|failed to initialize admission|error initializing admission|invalid authorization config|loading audit policy file']
  matches: ['Error: unknown flag: --insecure-port']
- cause: kubelet-file-missing
  holds: kubelet-started
  weight: fatal
  when: ['failed to load kubelet config file|failed to read kubelet config file|unable to load client CA file|unable to load bootstrap kubeconfig|unable to read client-cert|unable to read certificate-authority|invalid kubeconfig', 'no such file or directory|no configuration has been provided|was empty']
  # After that line, a kubelet asks for a new certificate.
  unless: ['unable to read existing bootstrap client config']
  matches: ['failed to load kubelet config file: open /var/lib/kubelet/config.yaml: no such file or directory']
  misses: ['unable to read existing bootstrap client config from /a: unable to read client-cert /b: no such file or directory']
- cause: kubelet-certificate-empty
  holds: kubelet-started
  weight: fatal
  when: ['missing content for serving cert', 'kubelet']
  matches: ['failed to run Kubelet: missing content for serving cert "kubelet-server-cert-files::/a.crt::/a.key"']
- cause: kubelet-file-missing
  holds: kubelet-started
  weight: fatal
  when: ['could not convert data from|failed to find any PEM data in', 'kubelet']
  matches: ['failed to run Kubelet: tls: failed to find any PEM data in certificate input']
# It comes with a missing bootstrap kubeconfig, which kubeadm deletes after a join.
- cause: client-certificate-expired
  holds: authenticated
  explains: [kubelet-file-missing, kubelet-exits, credentials-rejected, bootstrap-token-rejected]
  when: ['existing bootstrap client certificate', 'is expired']
  matches: ['Part of the existing bootstrap client certificate is expired: 2022-02-24']
- cause: cgroup-driver-mismatch
  holds: kubelet-started
  weight: fatal
  when: ['is different from docker cgroup driver|expected cgroupsPath to be of format|cgroup-parent for systemd cgroup should be a valid slice']
  matches: ['kubelet cgroup driver: "systemd" is different from docker cgroup driver: "cgroupfs"']
- cause: cgroups-unusable
  holds: kubelet-started
  weight: fatal
  when: ['not run on a host using cgroup v1|Following Cgroup subsystem not mounted|has some missing controllers|has some missing paths|failed to initialize top level QOS containers|missing required cgroups|failed to find memory cgroup|failed to find cpuset cgroup|failed to find cpu cgroup|failed to find pids cgroup|mountpoint for cpu not found|CGROUPS_MEMORY: missing|root container [kubepods]|failed to find subsystem mount|cgroups v1 support is deprecated and will be removed']
  matches: ['"Failed to start ContainerManager" err="cgroup [\"kubepods\"] has some missing controllers: cpuset"']
- cause: kubelet-checkpoint-stale
  holds: kubelet-started
  weight: fatal
  when: ['could not restore state from checkpoint|checkpoint is corrupted|cpu_manager_state before|memory_manager_state before|the expected machine state is different']
  matches: ['start cpu manager error: could not restore state from checkpoint: configured policy differs']
- cause: kernel-setting-wrong
  holds: kubelet-started
  weight: fatal
  when: ['invalid kernel flag:|contents are not set to']
  matches: ['invalid kernel flag: vm/overcommit_memory, expected value: 1, actual value: 0']
- cause: kernel-setting-wrong
  holds: kubelet-started
  weight: fatal
  when: ['Failed to start ContainerManager', 'open /proc/sys/']
  matches: ['"Failed to start ContainerManager" err="open /proc/sys/kernel/panic: read-only file system"']
- cause: kernel-feature-missing
  holds: kubelet-started
  weight: fatal
  when: ['bridge-nf-call-iptables does not exist|ERROR SystemVerification]: failed to parse kernel config|unsupported kernel release|unexpected kernel config|open /dev/kmsg: no such file|open /dev/kmsg: operation not permitted']
  matches: ['[ERROR FileContent--proc-sys-net-bridge-bridge-nf-call-iptables]: /proc/sys/net/bridge/bridge-nf-call-iptables does not exist']
- cause: kubelet-config-invalid
  holds: kubelet-started
  weight: fatal
  when: ['failed to parse kubelet flag|failed to validate kubelet|failed to load kubelet config|failed to set feature gates|unrecognized feature gate|labels specified with --node-labels|must begin with an allowed prefix|invalid Node Allocatable configuration|error creating kubelet configuration|kubelet configuration field|runtime endpoint address was not specified|built-in cloud providers are disabled|unknown cloud provider|failed to register CRI auth plugins']
  matches: ["unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [node-role.kubernetes.io/a]"]
- cause: kubelet-config-invalid
  holds: kubelet-started
  weight: fatal
  when: [$kubelet-exit, 'invalid configuration']
  matches: ['"command failed" err="invalid configuration: maxPods must not be negative"']
# Talos sets some flags itself, and starts no kubelet if the configuration has one of them.
- cause: kubelet-config-invalid
  holds: kubelet-started
  weight: fatal
  when: ['extra arg ', 'is not allowed']
  matches: ['k8s.KubeletSpecController failed: extra arg "config" is not allowed']
- cause: binary-unusable
  holds: kubelet-started
  weight: fatal
  when: ['exec format error', 'kubelet|containerd|etcd|kubeadm|/init|installer|k3s|rke2|k0s']
  unless: ['/opt/cni/']
  matches: ['exec /usr/local/bin/kubelet: exec format error']
- cause: kubelet-mount-failed
  holds: kubelet-started
  weight: fatal
  when: ['Containerd(kubelet)', 'failed to fulfil mount request|error mounting|failed to mount']
  matches: ['Error running Containerd(kubelet), going to restart forever: failed to fulfil mount request: open /x: no such file']
- cause: port-in-use
  holds: kubelet-started
  weight: fatal
  when: ['[ERROR Port-|:10250: bind: address already in use|:10248: bind: address already in use|:10255: bind: address already in use|:6443: bind: address already in use|:6444: bind: address already in use|:2380: bind: address already in use']
  matches: ['[ERROR Port-10250]: Port 10250 is in use']
- cause: join-leftovers
  holds: kubelet-started
  weight: fatal
  when: ['[ERROR FileAvailable-|[ERROR DirAvailable-']
  matches: ['[ERROR FileAvailable--etc-kubernetes-kubelet.conf]: /etc/kubernetes/kubelet.conf already exists']
- cause: program-missing
  holds: kubelet-started
  weight: fatal
  when: ['not found in system path|executable file not found in $PATH|status=203/EXEC', '[ERROR |kubelet|containerd|k3s|k0s|rke2|kubeadm']
  unless: ['unable to start container process|starting container process']
  matches: ['[ERROR FileExisting-conntrack]: conntrack not found in system path']
- cause: undersized-cpu
  holds: kubelet-started
  weight: fatal
  when: ['[ERROR NumCPU]']
  matches: ['[ERROR NumCPU]: the number of available CPUs 1 is less than the required 2']
- cause: version-skew
  holds: kubelet-started
  weight: fatal
  when: ['kubelet version is higher than the control plane version|is lower than kubeadm can support|only supports deploying clusters with the control plane version|your configuration file uses an old API spec|is registered for version kubeadm.k8s.io']
  matches: ['[ERROR KubeletVersion]: the kubelet version is higher than the control plane version']
- cause: version-skew
  holds: ready
  patience: 1m
  when: ['Failed to initialize CSINode', 'could not find the requested resource']
  matches: ['Failed to initialize CSINodeInfo: the server could not find the requested resource']
- cause: kubelet-config-forbidden
  holds: kubelet-started
  weight: fatal
  when: ['configmaps kubelet-config|configmaps kubeadm-config', 'is forbidden|not found']
  matches: ['configmaps "kubelet-config-1.17" is forbidden: User "system:bootstrap:abcdef" cannot get resource']
- cause: cloud-api-failed
  holds: kubelet-started
  when: ['could not init cloud provider|failed to get instance ID from cloud provider|failed to get external ID from cloud provider|operation error EC2: DescribeInstances|operation error ec2imds|error finding instance|NoCredentialProviders']
  matches: ['failed to run Kubelet: could not init cloud provider "aws": error finding instance i-0a']
- cause: preflight-failed
  holds: kubelet-started
  weight: vague
  when: ['[ERROR |The system verification failed|pre-flight checks failed|error execution phase preflight']
  unless: ['[ERROR]']
  matches: ['[ERROR IsPrivilegedUser]: user is not running as root']
- cause: kubelet-exits
  holds: kubelet-started
  weight: vague
  when: ['failed to run Kubelet|] command failed|msg: command failed|Error running Containerd(kubelet)|task kubelet failed|kubelet exited|kubelet.service: Main process exited|kubelet.service: Failed with result|kubelet.service entered failed state|kubelet.service failed|Failed to start ContainerManager|Failed to start cAdvisor|service[kubelet](Failed)']
  matches: ['kubelet.service: Main process exited, code=exited, status=1/FAILURE']
# As systemctl status has it.
- cause: kubelet-exits
  holds: kubelet-started
  weight: vague
  when: ['bin/kubelet', '(code=exited, status=']
  unless: ['status=0']
  matches: ['Process: 7 ExecStart=/usr/bin/kubelet $KUBELET_ARGS (code=exited, status=2)']
- cause: kubelet-not-running
  holds: kubelet-started
  weight: vague
  patience: 2m
  when: ["kubelet isn't running or healthy|The kubelet is not healthy after|10248/healthz|error execution phase kubelet-start|[kubelet-check] Initial timeout"]
  unless: ['Waiting for a healthy kubelet|crisocket']
  matches: ["[kubelet-check] It seems like the kubelet isn't running or healthy."]
# k0s, k3s and RKE2 run the kubelet, so it ends with them.
- cause: kubelet-not-running
  holds: kubelet-started
  weight: vague
  when: ['k3s|rke2|k0s', 'level=fatal|.service: Main process exited|.service: Failed with result|.service failed because']
  matches: ['k3s[7]: time="2025-01-02T10:00:00Z" level=fatal msg="x"']
