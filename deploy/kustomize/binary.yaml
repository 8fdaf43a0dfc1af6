# Copies the binary into a volume of the pod. The patch's target overrides this kind and name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: bootc-config
          image: bootc-config
          command: [/usr/local/bin/bootc-config, install, /bootc-config]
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
