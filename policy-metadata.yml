rules:
  - apiGroups: [node.bootc.dev]
    apiVersions: [v1alpha1]
    resources: [bootcoperatorconfigs]
    operations: [CREATE, UPDATE]
mutating: false
backgroundAudit: true
executionMode: kubewarden-wapc
policyType: kubernetes
contextAwareResources:
  - apiVersion: node.bootc.dev/v1alpha1
    kind: BootcOperatorConfig
hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_all
annotations:
  io.artifacthub.displayName: bootc-operator configuration
  io.artifacthub.keywords: bootc, bootc-operator, configuration, singleton
  io.artifacthub.resources: BootcOperatorConfig
  io.kubewarden.policy.title: bootc-config
  io.kubewarden.policy.version: 0.2.0
  io.kubewarden.policy.description: Enforces the schema, whole-second periods and the singleton rule for BootcOperatorConfig
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: Resource validation
  io.kubewarden.policy.severity: high
  io.kubewarden.policy.usage: |
    Denies a BootcOperatorConfig that would stop bootc-operator's pods from starting: one with a
    bad value, or a second one in the cluster. It never mutates.

    The singleton rule needs the context grant for BootcOperatorConfig, and a policy server that
    may get, list and watch that resource. Set `requiredName` to make the rule hold under
    simultaneous creates too.
