{{- if include "bootc-config.kubewarden" . }}
{{- $module := required "module is required: pass --set module=registry://HOST/PATH@sha256:DIGEST, or kubewarden.enabled=false" .Values.module }}
{{- with .Values.policyServer }}
{{- /* Without watch, the server's cache freezes and a second configuration is silently admitted. */}}
{{ include "bootc-config.grant" (dict "root" $ "name" "bootc-config-policy-server" "verbs" (list "get" "list" "watch") "namespace" .namespace "accounts" (list .serviceAccount)) }}
{{- end }}
{{- with .Values.auditScanner }}
{{ include "bootc-config.grant" (dict "root" $ "name" "bootc-config-audit-scanner" "verbs" (list "list") "namespace" .namespace "accounts" (list .serviceAccount)) }}
{{- end }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
{{ include "bootc-config.metadata" (dict "root" . "name" "bootc-config") }}
spec:
  module: {{ printf "registry://%s" (trimPrefix "registry://" $module) | quote }}
  policyServer: {{ quote .Values.policyServer.name }}
  mode: {{ .Values.mode | default "protect" }}
  mutating: false
  failurePolicy: {{ .Values.failurePolicy | default "Fail" }}
  timeoutSeconds: {{ .Values.timeoutSeconds | default 10 }}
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
  settings: {{ include "bootc-config.settings" . }}
{{- end }}
