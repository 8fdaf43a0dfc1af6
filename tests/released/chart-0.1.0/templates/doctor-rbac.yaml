{{- if and (include "bootc-config.enabled" .) (.Values.doctor).clusterRole }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bootc-config.metadata" (dict "root" . "name" "bootc-config-doctor") }}
rules:
  {{- /* The probe is a dry run of create. */}}
  - {apiGroups: [node.bootc.dev], resources: [bootcoperatorconfigs], verbs: [list, create]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [bootcoperatorconfigs.node.bootc.dev]
    verbs: [get]
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [policies.kubewarden.io], resources: [clusteradmissionpolicies, policyservers], verbs: [list]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings, validatingwebhookconfigurations]
    verbs: [list]
{{- end }}
