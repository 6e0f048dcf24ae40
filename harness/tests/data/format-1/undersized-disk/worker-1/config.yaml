etc/hostname: |
  worker-1
etc/kubernetes/bootstrap-kubeconfig: |
  {
    "apiVersion": "v1",
    "clusters": [
      {
        "cluster": {
          "certificate-authority-data": "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJpakNDQVRDZ0F3SUJBZ0lSQU5UeHBDTC9QeE9HYzNOUlUwSHFTOE13Q2dZSUtvWkl6ajBFQXdJd0ZURVQKTUJFR0ExVUVBeE1LYTNWaVpYSnVaWFJsY3pBZUZ3MHlOakV5TWpreE9UTTJORFZhRncwek5qRXlNall4T1RNMgpORFZhTUJVeEV6QVJCZ05WQkFNVENtdDFZbVZ5Ym1WMFpYTXdXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CCkJ3TkNBQVJwUWdWbWhkOEwwaEd6aXpxNWwzczFGOEkvellSSE1GUk56dVl6NzR5eFFTcDZQMzhXVFBZNkhnWG8KMVpFYjNPM2QrTTJkUzZYL3Y3dTMxMXRpa1JSWG8yRXdYekFPQmdOVkhROEJBZjhFQkFNQ0FxUXdIUVlEVlIwbApCQll3RkFZSUt3WUJCUVVIQXdFR0NDc0dBUVVGQndNQ01BOEdBMVVkRXdFQi93UUZNQU1CQWY4d0hRWURWUjBPCkJCWUVGQU02UU1jRTVCR3c3VWw5Z1ZkRUY5aTRZQVBMTUFvR0NDcUdTTTQ5QkFNQ0EwZ0FNRVVDSURIaVdkcVgKQU9qOW9Wc2ErbUJvVTl5TFZsYllaWVZBd002cWE3T3hoZElhQWlFQTZWSVo2VkE4ak5KQkFVUWxUMEFRcEgzVApUay8vOTBJTDZWM3JqMCtveE5JPQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==",
          "server": "https://10.5.0.2:6443"
        },
        "name": "lab"
      }
    ],
    "contexts": [
      {
        "context": {
          "cluster": "lab",
          "user": "lab"
        },
        "name": "lab"
      }
    ],
    "current-context": "lab",
    "kind": "Config",
    "users": [
      {
        "name": "lab",
        "user": {
          "token": "8bka2q.<secret:39808166b6558e55>"
        }
      }
    ]
  }
etc/kubernetes/kubelet-flags: |
  --config=/etc/kubernetes/kubelet.yaml
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubeconfig
  --kubeconfig=/var/lib/kubelet/kubeconfig
  --node-ip=10.5.0.101
etc/kubernetes/kubelet.yaml: |
  apiVersion: kubelet.config.k8s.io/v1beta1
  kind: KubeletConfiguration
  authentication:
    x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
  containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
  cgroupDriver: cgroupfs
  staticPodPath: /etc/kubernetes/manifests
  rotateCertificates: true
  # The gateway is the lab's only resolver, and polls the health endpoint.
  clusterDNS: [10.5.0.1]
  clusterDomain: cluster.local
  healthzBindAddress: 0.0.0.0
  # The guest has no iptables.
  makeIPTablesUtilChains: false
  serializeImagePulls: false
etc/kubernetes/pki/ca.crt: |
  -----BEGIN CERTIFICATE-----
  MIIBijCCATCgAwIBAgIRANTxpCL/PxOGc3NRU0HqS8MwCgYIKoZIzj0EAwIwFTET
  MBEGA1UEAxMKa3ViZXJuZXRlczAeFw0yNjEyMjkxOTM2NDVaFw0zNjEyMjYxOTM2
  NDVaMBUxEzARBgNVBAMTCmt1YmVybmV0ZXMwWTATBgcqhkjOPQIBBggqhkjOPQMB
  BwNCAARpQgVmhd8L0hGzizq5l3s1F8I/zYRHMFRNzuYz74yxQSp6P38WTPY6HgXo
  1ZEb3O3d+M2dS6X/v7u311tikRRXo2EwXzAOBgNVHQ8BAf8EBAMCAqQwHQYDVR0l
  BBYwFAYIKwYBBQUHAwEGCCsGAQUFBwMCMA8GA1UdEwEB/wQFMAMBAf8wHQYDVR0O
  BBYEFAM6QMcE5BGw7Ul9gVdEF9i4YAPLMAoGCCqGSM49BAMCA0gAMEUCIDHiWdqX
  AOj9oVsa+mBoU9yLVlbYZYVAwM6qa7OxhdIaAiEA6VIZ6VA8jNJBAUQlT0AQpH3T
  Tk//90IL6V3rj0+oxNI=
  -----END CERTIFICATE-----
