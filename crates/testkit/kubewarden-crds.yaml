# Just enough of Kubewarden's resources for tests that run without it. Its keys are the ones that we
# use, so strict validation catches a misspelt one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteradmissionpolicies.policies.kubewarden.io
spec:
  group: policies.kubewarden.io
  scope: Cluster
  names: {kind: ClusterAdmissionPolicy, plural: clusteradmissionpolicies}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [module, mutating, rules]
              properties:
                module: {type: string}
                policyServer: {type: string}
                mode: {type: string, enum: [protect, monitor]}
                failurePolicy: {type: string, enum: [Fail, Ignore]}
                mutating: {type: boolean}
                timeoutSeconds: {type: integer}
                backgroundAudit: {type: boolean}
                settings: &any {type: object, x-kubernetes-preserve-unknown-fields: true}
                objectSelector: *any
                rules: {type: array, items: *any}
                matchConditions: {type: array, items: *any}
                contextAwareResources: {type: array, items: *any}
            status: *any
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policyservers.policies.kubewarden.io
spec:
  group: policies.kubewarden.io
  scope: Cluster
  names: {kind: PolicyServer, plural: policyservers}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteradmissionpolicygroups.policies.kubewarden.io
spec:
  group: policies.kubewarden.io
  scope: Cluster
  names: {kind: ClusterAdmissionPolicyGroup, plural: clusteradmissionpolicygroups}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
