# Phrases that several signatures share. A signature names one as $NAME.

# A request to the cluster's endpoint.
api: '/api/v1|/apis/|/api?timeout|/healthz?timeout|/version?timeout|:6443|:7445|:6444|:9345|/cacerts|/v1-k3s/|/v1-rke2/|cluster-info|with API server|from the control plane'
# How Go's network library says that nothing answered.
no-answer: 'no route to host|connection refused|i/o timeout|network is unreachable|connection timed out|Client.Timeout exceeded|context deadline exceeded|connection reset by peer|: EOF|host is down|actively refused'
resolver-silent: 'i/o timeout|server misbehaving|connection refused|no route to host|network is unreachable|Temporary failure in name resolution|: Try again'
other-name: 'certificate is valid for|certificate is not valid for any|contain any IP SANs'
pull: 'failed to pull|failed to resolve reference|failed to resolve image|error pulling image|ErrImagePull|ImagePullBackOff|failed to get sandbox image|ERROR ImagePull|failed pulling image'
# Talos restarts a service that has ended.
restart: 'going to restart forever|going to restart until'
kubelet-exit: 'command failed|failed to run Kubelet'
system-volume: 'volume: STATE|volume STATE|STATE partition|EPHEMERAL|volume: META'
