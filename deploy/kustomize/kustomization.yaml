# Puts `bootc-config exec` in front of bootc-operator's two workloads, whose image stays as it is.
# An image of 0.1.0 ignores the variables. Its `exec` then loads for itself, and the retries let it
# wait for the API server after a reboot.
# A release names the image by digest. Otherwise your kustomization must say where `bootc-config` is.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components: [guard]
patches:
  - path: binary.yaml
    target:
      kind: Deployment|DaemonSet
      labelSelector: app.kubernetes.io/name=bootc-operator
  - target:
      kind: Deployment
      labelSelector: app.kubernetes.io/name=bootc-operator
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: any}
      spec:
        template:
          spec:
            containers:
              - name: manager
                command: [/bootc-config/bootc-config, exec, controller, --retries=30, --timeout=2m, --, manager]
                env:
                  - {name: BOOTC_CONFIG_PINNED, value: /bootc-config/pinned.json}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {name: bootc-config, mountPath: /bootc-config, readOnly: true}
  - target:
      kind: DaemonSet
      labelSelector: app.kubernetes.io/name=bootc-operator
    patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: any}
      spec:
        template:
          spec:
            containers:
              - name: daemon
                command: [/bootc-config/bootc-config, exec, daemon, --retries=30, --timeout=2m, --, daemon]
                env:
                  - {name: BOOTC_CONFIG_PINNED, value: /bootc-config/pinned.json}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {name: bootc-config, mountPath: /bootc-config, readOnly: true}
