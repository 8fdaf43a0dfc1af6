- type: Exchange
  request: |
    !KubernetesListResourceAll
    api_version: node.bootc.dev/v1alpha1
    kind: BootcOperatorConfig
    label_selector: null
    field_selector: null
    field_masks: null
  response:
    type: Success
    payload: '{"apiVersion":"node.bootc.dev/v1alpha1","kind":"BootcOperatorConfigList","metadata":{},"items":[{"apiVersion":"node.bootc.dev/v1alpha1","kind":"BootcOperatorConfig","metadata":{"annotations":{},"creationTimestamp":"2026-12-25T13:20:55Z","generation":1,"managedFields":[],"name":"cluster","resourceVersion":"288","uid":"52819729-a5c4-4e63-b3f7-37b5d5b16bd9"},"spec":{"controller":{"allowInsecureRegistry":false,"tagResolutionPeriodSeconds":300},"daemon":{"statusPollPeriodSeconds":300}}}]}'
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: node.bootc.dev/v1alpha1
    kind: BootcOperatorConfig
    name: cluster
    namespace: null
    disable_cache: true
    field_masks: null
  response:
    type: Success
    payload: '{"apiVersion":"node.bootc.dev/v1alpha1","kind":"BootcOperatorConfig","metadata":{"creationTimestamp":"2026-12-25T13:20:55Z","generation":1,"managedFields":[{"apiVersion":"node.bootc.dev/v1alpha1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{".":{},"f:controller":{".":{},"f:allowInsecureRegistry":{},"f:tagResolutionPeriodSeconds":{}},"f:daemon":{".":{},"f:statusPollPeriodSeconds":{}}}},"manager":"bootc-config","operation":"Update","time":"2026-12-25T13:20:55Z"}],"name":"cluster","resourceVersion":"288","uid":"52819729-a5c4-4e63-b3f7-37b5d5b16bd9"},"spec":{"controller":{"allowInsecureRegistry":false,"tagResolutionPeriodSeconds":300},"daemon":{"statusPollPeriodSeconds":300}}}'
