{{- /* The schema cannot compare two values, and a policy server exits on settings that the policy refuses. */}}
{{- range $key, $bounds := .Values.settings }}
{{- if and (kindIs "map" $bounds) $bounds.min $bounds.max (gt (int64 $bounds.min) (int64 $bounds.max)) }}
{{- fail (printf "settings.%s: min %d is above max %d" $key (int64 $bounds.min) (int64 $bounds.max)) }}
{{- end }}
{{- end }}
{{- $module := required "module is required: pass --set module=registry://HOST/PATH@sha256:DIGEST" .Values.module }}
{{- with .Values.policyServer }}
{{- /* Without watch, the server's cache freezes and a second configuration is silently admitted. */}}
{{ include "bootc-config.grant" (dict "name" "bootc-config-policy-server" "verbs" (list "get" "list" "watch") "namespace" .namespace "accounts" (list .serviceAccount)) }}
{{- end }}
{{- with .Values.auditScanner }}
{{ include "bootc-config.grant" (dict "name" "bootc-config-audit-scanner" "verbs" (list "list") "namespace" .namespace "accounts" (list .serviceAccount)) }}
{{- end }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: bootc-config
spec:
  module: {{ printf "registry://%s" (trimPrefix "registry://" $module) | quote }}
  policyServer: {{ quote .Values.policyServer.name }}
  mode: protect
  mutating: false
  failurePolicy: Fail
  backgroundAudit: true
  rules:
    - apiGroups: [node.bootc.dev]
      apiVersions: [v1alpha1]
      resources: [bootcoperatorconfigs]
      operations: [CREATE, UPDATE]
  {{- /* Labels and finalizers can still be edited while the policy server is down. */}}
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  contextAwareResources:
    - apiVersion: node.bootc.dev/v1alpha1
      kind: BootcOperatorConfig
  settings: {{ .Values.settings | default dict | toJson }}
