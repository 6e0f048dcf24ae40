{{- define "solo.image" -}}
{{- $images := (index . 0).Values.images -}}
{{- $name := index . 1 -}}
{{- $tag := eq $name "etcd" | ternary $images.etcd $images.kubernetes -}}
{{ required "images.registry must be set" $images.registry }}/{{ $name }}:{{ required "the images' tags must be set" $tag }}
{{- end }}

{{- define "solo.kubeconfig" -}}
apiVersion: v1
kind: Config
clusters: [{name: solo, cluster: {{ toJson .cluster }}}]
users: [{name: solo, user: {{ toJson (.user | default dict) }}}]
contexts: [{name: solo, context: {cluster: solo, user: solo}}]
current-context: solo
{{- end }}
