# The kernel, the hardware and the network link.

- cause: undersized-memory
  holds: booted
  weight: fatal
  when: ['System is deadlocked on memory|Out of memory and no killable|Initramfs unpacking failed: write error']
  matches: ['Kernel panic - not syncing: System is deadlocked on memory']
- cause: kernel-panic
  holds: booted
  weight: fatal
  when: ['Kernel panic - not syncing']
  matches: ['[ 900.1] Kernel panic - not syncing: Attempted to kill init!']
- cause: kernel-oops
  holds-from: booted
  weight: vague
  when: ['SError Interrupt on CPU|Internal error: Oops|kernel BUG at|Unable to handle kernel|BUG: kernel NULL pointer|BUG: unable to handle page fault|BUG: soft lockup|self-detected stall on CPU|Internal error: synchronous external abort']
  matches: ['[ 2.38] SError Interrupt on CPU1, code 0x00000000bf000002 -- SError']
- cause: cpu-too-old
  holds: booted
  weight: fatal
  when: ['or higher is required, halting|microarchitecture level 2 or higher|can only be run on AMD64 processors with|CPU does not support x86-64-v']
  matches: ['x86_64 microarchitecture level 2 or higher is required, halting']
- cause: boot-media-left-in
  holds: booted
  weight: fatal
  when: ['already installed to disk but booted from another media']
  matches: ['[talos] Talos is already installed to disk but booted from another media']
- cause: boot-image-unusable
  holds: booted
  weight: fatal
  when: ['Initramfs unpacking failed|No bootable device|you need to load the kernel first|Security Violation|bad shim signature|invalid magic number|Error loading \EFI|Failed to load initrd|grub rescue>|SQUASHFS error| handler, esr 0x']
  matches: ['Initramfs unpacking failed: invalid magic at start of compressed archive']
- cause: disk-io-errors
  holds-from: storage-ready
  # An empty CD or floppy drive gives such errors too.
  when: ['I/O error, dev vd|I/O error, dev sd|I/O error, dev nvme|I/O error, dev mmcblk|I/O error, dev xvd|critical medium error|: input/output error|log I/O error|metadata I/O error']
  unless: ['/dev/sr0|/dev/fd0|/dev/tty|/dev/console|/var/lib/kubelet/pods|/var/lib/kubelet/plugins|efivar|/dev/rtc|opening journal file']
  matches: ['I/O error, dev vda, sector 0', 'stat /var/log: input/output error']
  misses: ['I/O error, dev sr0, sector 0']
- cause: inotify-exhausted
  holds: kubelet-started
  when: ['inotify_init|inotify_add_watch|fsnotify watcher|cni conf monitor|Failed to start cAdvisor', 'too many open files|no space left']
  matches: ['"Failed to start cAdvisor" err="inotify_init: too many open files"']
- cause: undersized-disk
  holds-from: storage-ready
  # Running out of watches or of cgroups gives the same error number.
  when: ['no space left on device']
  unless: ['inotify|cgroup|efivar']
  matches: ['write /var/x: no space left on device']
  misses: ['inotify_add_watch /x: no space left on device']
- cause: undersized-disk
  holds: ready
  when: ['kubelet has disk pressure|KubeletHasDiskPressure|NodeHasDiskPressure|had condition: [DiskPressure]|low on resource: ephemeral-storage']
  matches: ['DiskPressure True KubeletHasDiskPressure kubelet has disk pressure']
- cause: undersized-disk
  weight: hint
  explains: [volume-failed, install-failed, boot-failed]
  when: ['WARNING: disk size is less than recommended']
  matches: ['[talos] WARNING: disk size is less than recommended']
- cause: undersized-memory
  holds-from: kubelet-started
  # The kernel cuts a program's name to 15 letters.
  when: ['Out of memory: Killed process', '(kubelet)|(containerd)|(etcd)|(kube-apiserver)|(kube-controller)|(k3s|(rke2|(init)']
  matches: ['Out of memory: Killed process 7 (kubelet)']
  misses: ['Out of memory: Killed process 7 (nginx)']
- cause: undersized-memory
  holds: api-reached
  weight: fatal
  when: ['Failed to admit pod', 'res: memory', '/etcd-|/kube-apiserver-|name: kube-apiserver-']
  matches: ['Failed to admit pod: [(res: memory, q: 1)] (pod kube-system/kube-apiserver-a)']
- cause: undersized-memory
  holds: csr-approved
  weight: fatal
  when: ['Failed to admit pod', 'res: memory', 'kube-controller-manager-']
  matches: ['Failed to admit pod: [(res: memory, q: 1)] (pod kube-system/kube-controller-manager-a)']
- cause: undersized-memory
  holds: kubelet-started
  weight: fatal
  when: ['[ERROR Mem]']
  matches: ['[ERROR Mem]: the system RAM (976 MB) is less than the minimum 1700 MB']
- cause: undersized-memory
  holds: ready
  when: ['kubelet has insufficient memory available']
  matches: ['MemoryPressure True KubeletHasInsufficientMemory kubelet has insufficient memory available']
- cause: undersized-memory
  holds: ready
  times: 3
  when: ['OOM controller triggered']
  matches: ['[talos] OOM controller triggered']
# Talos prints it only below the minimum.
- cause: undersized-memory
  weight: hint
  explains: [csr-pending, api-server-down, controller-manager-down, no-client-certificate, credentials-rejected, kubelet-exits, kubelet-silent, runtime-stalled]
  when: ['WARNING: memory size is less than recommended']
  matches: ['[talos] WARNING: memory size is less than recommended']
- cause: no-network
  holds: configured
  weight: vague
  patience: 1m
  times: 2
  when: ['unable to receive an offer']
  matches: ['{"operator": "dhcp4", "error": "unable to receive an offer: no matching response packet received"}']
  misses: ['DHCP request/renew failed {"error": "got an error while processing the request"}']
- cause: dns-unreachable
  weight: hint
  explains: [kubelet-not-running, etcd-down, image-pull-failed]
  when: ['DiscoveryServiceController', ': lookup', 'server misbehaving']
  matches: ['hello failed {"controller": "cluster.DiscoveryServiceController", "error": "dial tcp: lookup a on 127.0.0.53:53: server misbehaving"}']
- cause: dns-unreachable
  holds-from: time-synced
  weight: vague
  patience: 1m
  times: 3
  when: ['error serving dns request']
  matches: ['[talos] error serving dns request {"error": "read udp 192.0.2.5:4->8.8.8.8:53: i/o timeout"}']
