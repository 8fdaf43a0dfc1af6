{{- if include "bootc-config.kubewarden" . }}
{{- with .Values.policyServer }}
{{- /* Without watch, the server's cache freezes and a second configuration is silently admitted. */}}
{{ include "bootc-config.grant" (dict "root" $ "name" "bootc-config-policy-server" "verbs" (list "get" "list" "watch") "namespace" .namespace "accounts" (list .serviceAccount)) }}
{{- end }}
{{- with .Values.auditScanner }}
{{ include "bootc-config.grant" (dict "root" $ "name" "bootc-config-audit-scanner" "verbs" (list "list") "namespace" .namespace "accounts" (list .serviceAccount)) }}
{{- end }}
{{ include "bootc-config.policy" (dict "root" . "name" "bootc-config") }}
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
{{- end }}
