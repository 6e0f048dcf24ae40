# Lines that show how far a node is, and which kind of node it is.

- marks: boot
  when: ['booting Talos|-- Boot |-- Reboot --|] Linux version|]: Linux version']
  unless: ['--boot-|--bootstrap|--bootable']
  matches: ['[ 7.4] [talos] [initramfs] booting Talos v1.12.7', '-- Boot 3f0c9a7e --']
  misses: ['FLAG: --bootstrap-kubeconfig="/etc/kubernetes/bootstrap-kubelet.conf"']
- marks: start
  when: ['] Kubelet version|msg: Kubelet version|] Started kubelet|msg: Started kubelet|talos-service|initialize sequence: 1|initialize sequence: 9']
  matches: ['I0102 10:00:00.1 7 server.go:529] "Kubelet version" kubeletVersion="v1.34.3"']
- marks: control-plane
  when: ['service[etcd]|kube-system/kube-apiserver|kube-system/etcd|name: kube-apiserver|id: kube-apiserver']
  matches: ['[talos] service[etcd](Starting): Starting service']
  misses: ['logger="kubernetes.io/kube-apiserver-client-kubelet"']
- marks: control-plane
  when: ['ManifestApplyController', 'controller failed|ManifestApplyController failed']
  matches: ['controller failed {"controller": "k8s.ManifestApplyController"}']
  misses: ['controller starting {"controller": "k8s.ManifestApplyController"}']

- reached: configured
  when: ['machine config loaded successfully|leaving maintenance service|task loadConfig (1/1): done']
  matches: ['[talos] machine config loaded successfully']
- past: configured
  when: ['install sequence:|boot sequence:|task install (|service[cri]|service[kubelet]|service[etcd]|service[trustd]|startAllServices|task mountUserDisks|task writeUserFiles']
  matches: ['[talos] boot sequence: 9 phase(s)']
- reached: storage-ready
  when: ['task mountEphemeralPartition (1/1): done|task mountEphemeralPartition (2/2): done']
  matches: ['[talos] task mountEphemeralPartition (1/1): done, 93ms']
- past: storage-ready
  when: ['service[cri](Running)|service[kubelet](Waiting)|startAllServices (']
  matches: ['[talos] service[cri](Running): Health check successful']
- reached: time-synced
  when: ['adjusting time (|synchronized RTC with system clock']
  matches: ['[talos] adjusting time (jump) by 725ms via 192.0.2.1']
# Talos starts these only once it has the time, so that counts where time sync is off too.
- past: time-synced
  when: ['service[kubelet](Preparing)|service[kubelet](Running)|service[etcd](Preparing)|service[etcd](Running)|Kubelet version|kubelet_node_status.go|kubelet.go:|certificate_manager.go']
  matches: ['[talos] service[kubelet](Preparing): Running pre state']
- reached: kubelet-started
  when: ['] Started kubelet|msg: Started kubelet|service[kubelet](Running): Health check successful|The kubelet is healthy after']
  matches: ['I0102 10:00:00.1 7 server.go:1262] "Started kubelet"']
  misses: ['systemd[1]: Started kubelet: The Kubernetes Node Agent.']
- past: api-reached
  when: ['system:anonymous|: Unauthorized|err=Unauthorized|is forbidden: User system:']
  unless: [$pull]
  matches: ['failed to list *v1.Node: Unauthorized']
  misses: ['failed to pull image: unauthorized: authentication required']
- reached: csr-issued
  when: ['Certificate rotation detected|Certificate signing request is issued']
  matches: ['"Certificate rotation detected, shutting down client connections"']
- past: csr-issued
  when: ['User system:node:']
  matches: ['User "system:node:a" cannot list resource "nodes"']
- reached: registered
  when: ['Successfully registered node|was previously registered|This node has joined the cluster|Updating Pod CIDR|Setting Pod CIDR']
  matches: ['"Successfully registered node" node="a"']
- past: registered
  when: ['Observed pod startup duration']
  matches: ['"Observed pod startup duration" pod="default/web"']
- reached: ready
  when: ['as it just became ready|machine is running and ready|event=NodeReady|event: NodeReady|Recording NodeReady event|kubelet is posting ready status|Node status: Ready']
  matches: ['"Fast updating node status as it just became ready"']

# A service that has come up ends its own trouble, though that is no stage.
- ends: [talos-api-certificate-missing]
  when: ['service[apid](Preparing)|service[apid](Running)']
  matches: ['service[apid](Preparing): Running pre state']
- ends: [etcd-not-bootstrapped, image-pull-failed]
  when: ['Bootstrap requested|bootstrap request received|service[etcd](Running)']
  matches: ['service[etcd](Finished): Bootstrap requested']
- ends: [etcd-down, etcd-join-failed, etcd-no-quorum]
  when: ['service[etcd](Running): Health check successful|ready to serve client requests']
  matches: ['service[etcd](Running): Health check successful']
- ends: [runtime-down]
  when: ['service[cri](Running): Health check successful']
  matches: ['service[cri](Running): Health check successful']
- ends: [node-ip-unsuitable]
  when: ['service[kubelet](Preparing)|service[etcd](Preparing)']
  matches: ['service[etcd](Preparing): Running pre state']
- ends: [extension-service-down]
  when: ['task startAllServices (1/1): done|boot sequence: done']
  matches: ['[talos] boot sequence: done: 31s']
- ends: [extension-service-down]
  when: ['service[ext-', '](Running)|](Finished)']
  matches: ['service[ext-iscsid](Running): Started task ext-iscsid']

# Any other error can be shown when no cause is proven.
- marks: error
  when: ['error|failed|fatal|panic|cannot|unable to|timed out|refused|forbidden']
  unless: ['level=info|level=debug|level: info, msg|v:0|v:1|v:2|FLAG: --']
  matches: ['could not start: error 5']
  misses: ['level=info msg="skip loading plugin" error="no btrfs"']

# Healthy nodes print these too, whatever their stage.
- marks: harmless
  when: ['Image garbage collection failed once|Error getting the current node from lister|failed to get summary stats|Skipping pod synchronization|no imagefs label|Unable to register mirror pod because node is not registered|No need to create a mirror pod|Failed to get node when trying to set owner ref|while waiting for connections to become ready|Nameserver limits exceeded|RuntimeConfig from runtime service failed|skip loading plugin|skip plugin|has been deprecated|failed to seed from the TPM|failure opening RTC|Housekeeping took longer than expected|Failed to read data from checkpoint|(Preparing): Running pre state|(Preparing): Creating service runner|Failed to load kernel module|invalid capacity 0 on image filesystem']
  unless: ['pleg was last seen active|container runtime is down|container runtime is not up']
  matches: ['"Nameserver limits exceeded" err="some were omitted"']
  misses: ['"Skipping pod synchronization" err="container runtime is down"']
- marks: harmless
  when: ['Error updating node status, will retry']
  unless: [$no-answer, 'x509:|Unauthorized|forbidden|no such host|failed calling webhook|denied the request']
  matches: ['"Error updating node status, will retry" err="node not found"']
# kubeadm goes on after these.
- marks: harmless
  when: ['[WARNING ']
  unless: ['[WARNING]|[ERROR |[WARNING CRI]']
  matches: ['[WARNING Swap]: running with swap on is not supported']
- marks: harmless
  when: ['RouteSpecController']
  matches: ['network.RouteSpecController failed: error adding route: network is unreachable']
- marks: harmless
  when: ['cannot read all nodes, only its own']
  matches: ["node 'a' cannot read all nodes, only its own Node object"]
# Talos starts these before what they need is there.
- marks: harmless
  when: ['error writing kubelet PKI', 'read-only file system']
  matches: ['k8s.KubeletServiceController failed: error writing kubelet PKI: open /etc/kubernetes/a: read-only file system']
- marks: harmless
  when: ['StaticEndpointController', 'network is unreachable']
  matches: ['k8s.StaticEndpointController failed: error resolving "a": read: network is unreachable']
- marks: harmless
  when: ['service[containerd](Running): Health check failed', 'DeadlineExceeded']
  matches: ['service[containerd](Running): Health check failed: rpc error: code = DeadlineExceeded']
