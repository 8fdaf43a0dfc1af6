{{- with .Values.workloads }}
{{ include "bootc-config.grant" (dict "name" "bootc-config-workloads" "verbs" (list "list") "namespace" .namespace "accounts" (list .controllerServiceAccount .daemonServiceAccount)) }}
{{- end }}
