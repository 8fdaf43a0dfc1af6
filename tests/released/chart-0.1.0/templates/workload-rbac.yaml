{{- if include "bootc-config.enabled" . }}
{{- $accounts := append (include "bootc-config.controllers" . | fromJsonArray) .Values.workloads.daemonServiceAccount }}
{{ include "bootc-config.grant" (dict "root" . "name" "bootc-config-workloads" "verbs" (list "list") "namespace" .Values.workloads.namespace "accounts" $accounts) }}
{{- end }}
