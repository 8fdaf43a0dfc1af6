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
    payload: '{"apiVersion":"node.bootc.dev/v1alpha1","kind":"BootcOperatorConfigList","metadata":{},"items":[]}'
