# The scripts with which clouds set a node up: nodeadm, cloud-init, and the extension of AKS.

- cause: config-invalid
  holds: configured
  weight: fatal
  when: ['could not find NodeConfig within UserData|is missing in cluster configuration|no config in chain|only https:// URLs are supported|Failed loading yaml blob|Unhandled non-multipart']
  matches: ['Command failed {"error": "CIDR is missing in cluster configuration"}']
- cause: no-network
  holds: configured
  weight: fatal
  when: ['vmssCSE|VMExtension|Enable failed', 'exit status=50|OutboundConnFail|ERR_OUTBOUND_CONN_FAIL']
  matches: ["extension 'vmssCSE': Enable failed: command terminated with exit status=50"]
- cause: endpoint-unreachable
  holds: api-reached
  weight: fatal
  when: ['vmssCSE|VMExtension|Enable failed', 'exit status=51|K8SAPIServerConnFail|ERR_K8S_API_SERVER_CONN_FAIL']
  matches: ["extension 'vmssCSE': Enable failed: command terminated with exit status=51"]
- cause: endpoint-name-unknown
  holds: api-reached
  weight: fatal
  when: ['vmssCSE|VMExtension|Enable failed', 'exit status=52|exit status=53|K8SAPIServerDNSLookupFail|DNS_LOOKUP_FAIL']
  matches: ["extension 'vmssCSE': Enable failed: command terminated with exit status=52"]
- cause: provisioning-failed
  holds: kubelet-started
  weight: vague
  when: ['reported a failure when processing extension|Failed to run module scripts-user|Failed to run module scripts_user|nodeadm-config.service: Failed|nodeadm-run.service: Failed|Exited with error on line']
  matches: ['cc_scripts_user.py[WARNING]: Failed to run module scripts-user']
