# Talos's sequencer, controllers, services and installer.

- cause: version-skew
  holds: configured
  weight: fatal
  when: ['is too old to be used with Talos|is too new to be used with Talos|is too old to upgrade to Talos|is too new to downgrade to Talos']
  matches: ['version of Kubernetes 1.24.0 is too old to be used with Talos 1.12.7']
- cause: install-disk-missing
  holds: storage-ready
  weight: fatal
  when: ['specified install disk does not exist|no disks matched the expression|no disk found matching provided parameters|no install disk found|install disk is not set']
  matches: ['specified install disk does not exist: "/dev/sda"']
- cause: install-disk-missing
  holds: storage-ready
  weight: fatal
  when: ['task install|install sequence|failed to open blockdevice|error opening block device|failed to probe bootloader', '/dev/', 'no such file or directory|no medium found|no such device']
  matches: ['task install (1/1): failed: lstat /dev/sda: no such file or directory']
- cause: install-disk-in-use
  holds: storage-ready
  weight: fatal
  when: ['is not empty, skipping install']
  matches: ['disk /dev/sda is not empty, skipping install, detected "lvm2-pv"']
- cause: install-disk-in-use
  holds: storage-ready
  weight: fatal
  when: ['task install|blockdevice|partition|failed to wipe|error formatting', 'device or resource busy']
  matches: ['failed to create partitions: device or resource busy']
- cause: config-invalid
  holds: configured
  weight: fatal
  when: ['failed to load config from STATE|failed to load config via|from STATE: decode error|from STATE: unknown keys|failed to validate config|failed to runtime validate config|failed to validate on-disk config|unknown keys found during decoding|error unzipping machine config|error loading machine configuration|machine configuration is invalid|configuration validation failed|failed to parse config:|error decoding document|failed to create config:|decode error: yaml|failed to load config: ']
  unless: ['containerd|kubelet config|cni']
  matches: ['failed to load config from STATE: decode error: yaml: line 214']
- cause: config-invalid
  holds: configured
  when: ['missing cluster.etcdCA secret|missing cluster.aggregatorCA secret|missing cluster.CA secret|install instructions are required|either install disk or diskSelector']
  matches: ['controller failed {"error": "missing cluster.aggregatorCA secret"}']
- cause: config-invalid
  holds: configured
  when: ['controller failed', 'secrets.Root|secrets.Kube|secrets.Etcd', 'failed to parse|error parsing|failed to create CA|PEM block']
  matches: ['controller failed {"controller": "secrets.KubernetesController", "error": "failed to parse CA certificate"}']
- cause: config-file-unwritable
  holds: storage-ready
  weight: fatal
  when: ['create operation not allowed outside of /var|file must not exist:|file must exist:|task writeUserFiles (1/1): failed|writeUserFiles failed, rebooting']
  matches: ['create operation not allowed outside of /var: "/etc/x"']
- cause: no-network
  holds: configured
  patience: 30s
  when: ['failed to download config|error fetching metadata|error acquiring via platform|.yaml: dial|.yml: dial|169.254.169.254', 'network is unreachable']
  matches: ['Get "http://192.0.2.1/worker.yaml": dial tcp 192.0.2.1:80: connect: network is unreachable']
- cause: config-unreachable
  holds: configured
  patience: 30s
  when: ['failed to download config|error fetching metadata|error acquiring via platform|failed to fetch EC2 userdata|from IMDS:|failed to populate talos.config|.yaml: dial|.yml: dial|error getting config|task loadConfig (1/1): failed|failed to find config-2|failed to find cidata']
  matches: ['retrying error: failed to download config, status code 404']
- cause: siderolink-unreachable
  holds: configured
  patience: 1m
  when: ['siderolink.ManagerController', 'error provisioning|error accessing SideroLink API']
  matches: ['controller failed {"controller": "siderolink.ManagerController", "error": "error provisioning: rpc error"}']
- cause: maintenance-mode
  holds: configured
  patience: 10s
  lingers: true
  when: ['entering maintenance service|upload configuration using talosctl|machine configuration not found; starting maintenance|STAGE Maintenance']
  matches: ['[talos] entering maintenance service']

- cause: undersized-disk
  holds: storage-ready
  when: ['have not enough space']
  unless: [': 0 have not enough space', 'volume: u-|volume: s-|volume: r-']
  matches: ['no disks matched for volume (1 matched selector): 1 have not enough space']
  misses: ['no disks matched for volume (1 matched selector): 0 have not enough space']
- cause: undersized-disk
  holds: storage-ready
  when: ['not enough space on disk|requested partition size|no space for partition|disk is too small|not enough free space']
  unless: ['volume: u-|volume: s-|volume: r-']
  matches: ['error creating partition: not enough space on disk']
# Up to v1.9 Talos gives no reason, and it also tries before it has seen every disk.
- cause: undersized-disk
  holds: storage-ready
  patience: 15s
  when: ['no disks matched for volume', $system-volume]
  unless: ['matched selector']
  matches: ['EPHEMERAL: no disks matched for volume']
- cause: volume-locked
  holds: storage-ready
  patience: 15s
  when: ['volume is encrypted, but no encryption config|error opening encrypted volume|no handlers available to get encryption keys|encryption key rejected|failed to unseal|failed to seal KMS|failed to enroll the TPM2 key|sealing policy digest does not match|srk name does not match|entropy check failed|!= luks|failed to open encrypted device|error formatting and encrypting volume']
  unless: ['volume: u-|volume: s-|volume: r-']
  matches: ['"volume": "STATE", "error": "volume is encrypted, but no encryption config provided"']
- cause: filesystem-damaged
  holds: storage-ready
  when: ['structure needs cleaning|filesystem type mismatch|log mount/recovery failed|Unmount and run xfs_repair|Corruption of in-memory data|Metadata corruption detected|Metadata CRC error|Invalid superblock magic number|bad superblock']
  unless: ['volume: u-|/var/lib/kubelet/p|(rbd|(drbd']
  matches: ['error mounting /dev/sda6: structure needs cleaning']
- cause: volume-failed
  holds: storage-ready
  patience: 30s
  when: [$system-volume, '-> failed|failed to mount|has failed|error mounting|is not ready']
  matches: ['volume status {"volume": "EPHEMERAL", "phase": "waiting -> failed", "error": "no disks matched selector for volume"}']
- cause: volume-failed
  holds: storage-ready
  weight: fatal
  when: ['task mountEphemeralPartition|task mountStatePartition|task mountUserDisks|task mountOverlayFilesystems', '): failed']
  matches: ['[talos] task mountEphemeralPartition (1/1): failed: context deadline exceeded']
- cause: install-failed
  holds: storage-ready
  weight: fatal
  when: ['task install (1/1): failed|in install sequence: task|task upgrade failed: exit code|failed to install bootloader|failed to create partitions|task upgrade (1/1): failed']
  matches: ['[talos] task install (1/1): failed: task "upgrade" failed: exit code 1']

- cause: time-server-unreachable
  holds: time-synced
  patience: 10s
  times: 2
  when: ['time query error with server|ntp query error|waiting for the time server']
  matches: ['[talos] time query error with server "192.0.2.1"']
- cause: dns-unreachable
  holds: time-synced
  patience: 20s
  times: 2
  when: ['failed looking up', ', ignored', $resolver-silent]
  matches: ['failed looking up "time.example", ignored {"error": "lookup time.example on 192.0.2.53:53: i/o timeout"}']
- cause: time-server-unreachable
  holds: time-synced
  patience: 20s
  times: 2
  when: ['failed looking up', ', ignored']
  matches: ['failed looking up "time.example", ignored {"error": "lookup time.example: no such host"}']
- cause: time-server-unreachable
  holds: time-synced
  weight: vague
  patience: 1m
  lingers: true
  when: ['Waiting for time sync|time is not in sync yet']
  unless: ['time sync,']
  matches: ['service[kubelet](Waiting): Waiting for time sync']
  misses: ['service[kubelet](Waiting): Waiting for time sync, network']

- cause: node-ip-unsuitable
  holds: kubelet-started
  patience: 30s
  lingers: true
  when: ['no suitable node IP found|pod/service CIDR addresses overlap|bad --node-ip']
  unless: ['diagnostic resolved']
  matches: ['[talos] no suitable node IP found, please make sure .machine.kubelet.nodeIP filters are set up']
- cause: hostname-missing
  holds: kubelet-started
  weight: fatal
  when: ['HostnameStatuses.net.talos.dev', "doesn't exist"]
  matches: ["Condition failed: resource HostnameStatuses.net.talos.dev(network/hostname@undefined) doesn't exist"]
- cause: hostname-missing
  holds: kubelet-started
  patience: 30s
  when: ['error setting hostname|could not convert hostname|empty hostname is invalid']
  matches: ['controller failed {"error": "error setting hostname: invalid argument"}']
- cause: kernel-feature-missing
  holds: ready
  weight: vague
  when: ['KernelModuleSpecController', 'error loading module']
  matches: ['{"controller": "runtime.KernelModuleSpecController", "error": "error loading module \"zfs\": module not found"}']
- cause: kernel-setting-wrong
  holds: kubelet-started
  weight: vague
  patience: 30s
  when: ['KernelParamSpecController', 'controller failed']
  matches: ['controller failed {"controller": "runtime.KernelParamSpecController", "error": "write /proc/sys/x: invalid argument"}']
- cause: extension-service-down
  holds: ready
  patience: 2m
  when: ['service ext-', 'startAllServices']
  unless: ['service kubelet|service etcd|service cri']
  matches: ['[talos] task startAllServices (1/1): service "ext-nut-client" to be "up"']
- cause: extension-service-down
  holds: ready
  weight: vague
  patience: 2m
  lingers: true
  when: ['service[ext-', 'extension service config|(Failed)|Error running']
  matches: ['service[ext-tailscale](Waiting): Waiting for extension service config']
- cause: talos-api-certificate-missing
  holds: ready
  patience: 30s
  when: ['failed to sign API server CSR']
  matches: ['controller failed {"error": "failed to sign API server CSR: rpc error: code = Unavailable"}']
- cause: talos-api-certificate-missing
  holds: ready
  weight: vague
  patience: 2m
  lingers: true
  when: ['service[apid](Waiting): Waiting for api certificates']
  matches: ['service[apid](Waiting): Waiting for api certificates']
- cause: serving-csr-pending
  holds: ready
  patience: 1m
  when: ['rotation is enabled, but CSR is not approved|no serving certificate available for the kubelet|10250/pods/?timeout=30s: remote error: tls: internal error']
  unless: ['diagnostic resolved']
  matches: ['Get "https://127.0.0.1:10250/pods/?timeout=30s": remote error: tls: internal error']
- cause: manifest-not-applied
  holds: ready
  patience: 1m
  when: ['ExtraManifestController|ManifestApplyController|k8s.ManifestController', 'error downloading|error loading YAML|error updating manifests|error parsing|is invalid|error loading JSON']
  matches: ['controller failed {"controller": "k8s.ExtraManifestController", "error": "error downloading \"https://a/cni.yaml\": bad response code: 404"}']
- cause: talosconfig-mismatch
  holds: configured
  weight: vague
  when: ['rpc error: code = Unavailable', 'authentication handshake failed|tls: certificate required', 'signed by unknown authority|certificate required|unknown certificate authority']
  unless: ['controller|:2379']
  matches: ['rpc error: code = Unavailable desc = transport: authentication handshake failed: x509: certificate signed by unknown authority']

# An error that no signature above knows still shows the stage, by the part of Talos that has it.
- cause: unknown
  holds: configured
  weight: vague
  patience: 30s
  when: ['config.AcquireController|error applying new configuration', 'controller failed|error applying']
  matches: ['controller failed {"controller": "config.AcquireController", "error": "x"}']
- cause: volume-failed
  holds: storage-ready
  weight: vague
  patience: 30s
  when: ['block.VolumeManagerController|block.MountController|block.VolumeConfigController|block.DevicesController|block.DiscoveryController|block.DisksController', 'controller failed']
  matches: ['controller failed {"controller": "block.MountController", "error": "x"}']
- cause: kubelet-not-running
  holds: kubelet-started
  weight: vague
  patience: 1m
  when: ['k8s.KubeletSpecController|k8s.KubeletServiceController|k8s.KubeletConfigController|k8s.NodeIPController|k8s.NodeIPConfigController|k8s.NodenameController|secrets.KubeletController|files.CRI|cri.RegistriesConfig', 'controller failed']
  matches: ['controller failed {"controller": "k8s.KubeletServiceController", "error": "x"}']
- cause: kubelet-not-running
  holds: kubelet-started
  weight: vague
  patience: 5m
  when: ['service[kubelet](Waiting): Waiting for|waiting for kubelet to be healthy|kubelet Initialized ?']
  unless: ['to be healthy: OK']
  matches: ['service[kubelet](Waiting): Waiting for service "cri" to be "up", network']
- cause: api-server-down
  holds: api-reached
  weight: vague
  patience: 1m
  when: ['k8s.ControlPlane|k8s.RenderConfigs|k8s.RenderSecrets|secrets.KubernetesController|secrets.EtcdController|etcd.SpecController|etcd.PKIController', 'controller failed']
  matches: ['controller failed {"controller": "k8s.RenderSecretsStaticPodController", "error": "x"}']
- cause: unknown
  holds: ready
  weight: vague
  patience: 1m
  when: ['waiting for all k8s nodes to report ready', 'some nodes are not ready|context deadline exceeded']
  matches: ['waiting for all k8s nodes to report ready: some nodes are not ready: [a]']
- cause: talos-api-closed
  holds-from: booted
  weight: vague
  when: [':50000', $no-answer]
  unless: ['Health check failed|controller']
  matches: ['rpc error: code = Unavailable desc = dial tcp 192.0.2.1:50000: connect: connection refused']
- cause: kubelet-not-running
  holds: kubelet-started
  weight: vague
  patience: 5m
  when: ['startAllServices', 'service kubelet to be up']
  matches: ['task startAllServices (1/1): service "kubelet" to be "up"']
- cause: boot-failed
  holds-from: booted
  weight: vague
  when: ['boot sequence: failed|initialize sequence: failed|install sequence: failed|error running phase|early boot failed|error running task|fatal controller runtime error|boot failed:']
  matches: ['[talos] boot sequence: failed']
- cause: boot-failed
  holds-from: configured
  weight: vague
  when: ['[talos] task|[talos] phase', '): failed']
  matches: ['[talos] task setupLogger (1/1): failed: x']
