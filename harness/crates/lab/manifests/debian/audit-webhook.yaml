apiVersion: v1
kind: Config
clusters: [{name: audit, cluster: {server: "${AUDIT_WEBHOOK}"}}]
contexts: [{name: audit, context: {cluster: audit}}]
current-context: audit
