# By API group, the resources that get no watch cache: all but Nodes. The API server can only be
# told which to leave out. One that is missing here merely gets a cache.
"": [configmaps, endpoints, events, limitranges, namespaces, persistentvolumeclaims,
  persistentvolumes, pods, podtemplates, replicationcontrollers, resourcequotas, secrets,
  serviceaccounts, services]
admissionregistration.k8s.io: [mutatingwebhookconfigurations, validatingadmissionpolicies,
  validatingadmissionpolicybindings, validatingwebhookconfigurations]
apiextensions.k8s.io: [customresourcedefinitions]
apiregistration.k8s.io: [apiservices]
apps: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
autoscaling: [horizontalpodautoscalers]
batch: [cronjobs, jobs]
certificates.k8s.io: [certificatesigningrequests]
coordination.k8s.io: [leases]
discovery.k8s.io: [endpointslices]
flowcontrol.apiserver.k8s.io: [flowschemas, prioritylevelconfigurations]
networking.k8s.io: [ingressclasses, ingresses, ipaddresses, networkpolicies, servicecidrs]
node.k8s.io: [runtimeclasses]
policy: [poddisruptionbudgets]
rbac.authorization.k8s.io: [clusterrolebindings, clusterroles, rolebindings, roles]
resource.k8s.io: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices]
scheduling.k8s.io: [priorityclasses]
storage.k8s.io: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments,
  volumeattributesclasses]
