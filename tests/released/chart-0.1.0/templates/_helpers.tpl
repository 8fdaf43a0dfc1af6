{{/* Values that were stored with an earlier release lack the newer keys, so each has its default here too. */}}

{{- define "bootc-config.enabled" }}{{ if ne (toString .Values.enabled) "false" }}true{{ end }}{{ end }}

{{- define "bootc-config.kubewarden" }}
{{- if ne (toString (.Values.kubewarden).enabled) "false" }}{{ include "bootc-config.enabled" . }}{{ end }}
{{- end }}

{{/* Takes root, name and perhaps namespace. */}}
{{- define "bootc-config.metadata" -}}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- with .root.Values.commonLabels }}
  labels: {{ toJson . }}
  {{- end }}
{{- end }}

{{/* The settings as JSON. The schema cannot compare two values, and a policy server exits on settings that the policy refuses. */}}
{{- define "bootc-config.settings" }}
{{- $settings := deepCopy (.Values.settings | default dict) }}
{{- range $key, $bounds := $settings }}
{{- if and (kindIs "map" $bounds) $bounds.min $bounds.max (gt (int64 $bounds.min) (int64 $bounds.max)) }}
{{- fail (printf "settings.%s: min %d is above max %d" $key (int64 $bounds.min) (int64 $bounds.max)) }}
{{- end }}
{{- end }}
{{- /* Left out at its default, since the module of 0.1.0 refuses a setting that it does not know. */}}
{{- if and (not $settings.workloadNamespace) (ne .Values.workloads.namespace "bootc-operator") }}
{{- $_ := set $settings "workloadNamespace" .Values.workloads.namespace }}
{{- end }}
{{- toJson $settings }}
{{- end }}

{{/* The names that the controller's account, and its Deployment, may have, as JSON. */}}
{{- define "bootc-config.controllers" }}
{{- $name := .Values.workloads.controllerServiceAccount }}
{{- toJson (ternary (list $name "bootc-operator-controller") (list $name) (eq $name "bootc-operator-controller-manager")) }}
{{- end }}

{{/* Binds the role called name to accounts in namespace. Takes root and kind too. */}}
{{- define "bootc-config.binding" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ include "bootc-config.metadata" (dict "root" .root "name" .name "namespace" (ternary .namespace "" (eq .kind "Role"))) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
{{- range .accounts }}
  - kind: ServiceAccount
    name: {{ quote . }}
    namespace: {{ quote $.namespace }}
{{- end }}
{{- end }}

{{/* A ClusterRole for the one resource and its binding. Takes root, name, verbs, namespace and accounts. */}}
{{- define "bootc-config.grant" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bootc-config.metadata" (omit . "namespace") }}
rules:
  - apiGroups: [node.bootc.dev]
    resources: [bootcoperatorconfigs]
    verbs: {{ toJson .verbs }}
{{ include "bootc-config.binding" (set . "kind" "ClusterRole") }}
{{- end }}
