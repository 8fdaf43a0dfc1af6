{{/* A ClusterRole for the one resource and its binding. Takes name, verbs, namespace and accounts. */}}
{{- define "bootc-config.grant" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name }}
rules:
  - apiGroups: [node.bootc.dev]
    resources: [bootcoperatorconfigs]
    verbs: {{ toJson .verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .name }}
subjects:
{{- range .accounts }}
  - kind: ServiceAccount
    name: {{ quote . }}
    namespace: {{ quote $.namespace }}
{{- end }}
{{- end }}
