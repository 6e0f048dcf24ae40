# What every node needs in the lab. Its name, its resolver and its time server come by DHCP.
machine:
  # talosctl reaches the node through a loopback port.
  certSANs: [127.0.0.1]
  # containerd unpacks an image without a sync, so a power cut in the next half minute would leave a
  # kubelet that never starts. These make that about a second.
  sysctls:
    vm.dirty_expire_centisecs: "50"
    vm.dirty_writeback_centisecs: "50"
    fs.xfs.xfssyncd_centisecs: "100"
  registries:
    mirrors:
      "*": {endpoints: ["http://registry.lab"], skipFallback: true}
  # So that the services' logs arrive even while the Talos API is down.
  logging:
    destinations: [{endpoint: "${LOGS}", format: json_lines}]
  kubelet:
    nodeIP: {validSubnets: ["${NODE_IP}/32"]}
    clusterDNS: ["${CLUSTER_DNS}"]
    # The gateway polls the health endpoint.
    extraConfig: {healthzBindAddress: 0.0.0.0}
  # Pods get addresses from a bridge, and the gateway routes between nodes. containerd fills the
  # template in once the cluster has given the node its pod range.
  files:
    - op: create
      path: /etc/cri/conf.d/20-customization.part
      content: |
        [plugins."io.containerd.cri.v1.runtime".cni]
        conf_template = "${CNI_TEMPLATE}"
    - op: create
      path: /var/lab/cni-template.json
      permissions: 0o644
      content: |
        {"cniVersion": "1.0.0", "name": "pods", "plugins": [{
          "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true, "mtu": 9000,
          "ipam": {"type": "host-local", "subnet": "{{.PodCIDR}}"}}]}
