{{- /* A template, since Helm never upgrades what is in crds/. Deleting a CRD deletes its objects, so every tool must keep it. */}}
{{- if and (include "bootc-config.enabled" .) .Values.crd.install }}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $keep := dict
  "helm.sh/resource-policy" "keep"
  "argocd.argoproj.io/sync-options" "Prune=false,Delete=false"
  "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- $own := include "bootc-config.metadata" (dict "root" . "name" $crd.metadata.name "annotations" $keep) | fromYaml }}
{{ toYaml (set $crd "metadata" $own.metadata) }}
{{- end }}
