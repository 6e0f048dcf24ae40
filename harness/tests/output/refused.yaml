wokers: {}
---
workers: {memory: 2048}
steps: [start: workers]
---
workers: {memory: 512MiB}
steps: [start: workers]
---
steps: []
---
steps: [{start: workers, heal: all}]
---
steps: [heal: all]
---
steps: [expect: {reach: registred, within: 1s}]
---
steps: [expect: {reach: ready, within: 90}]
---
steps: [expect: {reach: ready, within: 1s}]
---
steps: [expect: {reach: ready, cause: unknown, within: 1s}]
---
steps: [inject: {fault: undersised-disk}]
---
steps: [inject: {fault: packet-loss}]
---
steps: [inject: {fault: packet-loss, percent: 101}]
---
steps: [inject: {fault: partition, port: 1}]
---
steps: [inject: {fault: delay, by: 2m}]
---
steps: [inject: {fault: clock-skew, by: 0s}]
---
steps: [inject: {fault: bandwidth, perSecond: 1B}]
---
steps: [inject: {fault: undersized-disk, size: 20GiB}]
---
steps: [inject: {fault: bootstrap-token-missing, nodes: worker-1}]
---
steps: [inject: {fault: cni-missing, at: booted}]
---
steps: [inject: {fault: cni-missing, nodes: controlPlanes}]
---
steps: [inject: {fault: vip-holder-off}]
---
steps: [inject: {fault: etcd-not-bootstrapped}]
---
steps: [inject: {fault: pause}]
---
steps: [inject: {fault: link-down, at: booted}]
---
steps: [inject: {fault: bad-kubelet-flag, flag: v}]
---
workers: {join: management}
steps: [inject: {fault: wrong-ca}]
---
steps: [start: workers, inject: {fault: wrong-ca}]
---
from: management
steps: [inject: {fault: api-server-killed}]
---
steps: [inject: {fault: dns-dead}, inject: {fault: dns-wrong}]
---
steps: [inject: {fault: bootstrap-token-wrong}, inject: {fault: bootstrap-token-expired}]
---
steps: [start: workers, inject: {fault: reset}, heal: reset]
---
steps: [helm: {values: {tokn: {}}}]
---
steps: [helm: {chart: no-such-folder, release: other}]
---
steps: [restart: scaler]
---
matrix: {n: [1, many]}
workers: {count: $n}
steps: [start: workers]
---
tenant: {stack: cozystack}
steps: [start: workers]
---
tenant: {stack: cozystack, chart: "oci://ghcr.io/a/b", version: 1.0.0, namespace: other}
steps: [start: workers]
