# Stops the build unless the containers are called manager and daemon. Under any other name, the
# patches would add a second container with no image. It writes each name over itself.
# kustomize matches a name as it is written, so a quote may stand on each side.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: bootc-config-container-names
    literals: [controller=manager, daemon=daemon]
    options:
      disableNameSuffixHash: true
      annotations: {config.kubernetes.io/local-config: "true"}
replacements:
  - source: {kind: ConfigMap, name: bootc-config-container-names, fieldPath: data.controller}
    targets:
      - select: {kind: Deployment, labelSelector: app.kubernetes.io/name=bootc-operator}
        fieldPaths: ['spec.template.spec.containers.[name=^[[:punct:]]?manager[[:punct:]]?$].name']
  - source: {kind: ConfigMap, name: bootc-config-container-names, fieldPath: data.daemon}
    targets:
      - select: {kind: DaemonSet, labelSelector: app.kubernetes.io/name=bootc-operator}
        fieldPaths: ['spec.template.spec.containers.[name=^[[:punct:]]?daemon[[:punct:]]?$].name']
