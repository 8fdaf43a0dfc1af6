{{- /* A template, since Helm never upgrades what is in crds/. Deleting a CRD deletes its objects, so Helm must keep it. */}}
{{- if .Values.crd.install }}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
{{- end }}
