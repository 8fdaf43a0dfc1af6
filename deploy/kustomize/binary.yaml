# Copies the binary into a volume of the pod, and pins the configuration's values beside it.
# The patch's target overrides this kind and name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: bootc-config
    spec:
      initContainers:
        - name: bootc-config
          image: bootc-config
          command: [/usr/local/bin/bootc-config, install, /bootc-config]
          env:
            - {name: BOOTC_CONFIG_PIN, value: /dev/termination-log}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 64Mi}
          volumeMounts:
            - {name: bootc-config, mountPath: /bootc-config}
      volumes:
        - name: bootc-config
          emptyDir: {}
