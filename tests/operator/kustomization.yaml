# A stand-in for bootc-operator's workloads, with our component in front, as a user would set it up.
resources: [workloads.yaml]
components: [../../deploy/kustomize]
images:
  - name: bootc-config
    newName: registry.example.com/bootc-config
    newTag: v1
