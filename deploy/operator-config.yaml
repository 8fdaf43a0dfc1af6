# The defaults. Copy this file and edit the copy; no install or upgrade ever applies it.
apiVersion: node.bootc.dev/v1alpha1
kind: BootcOperatorConfig
metadata:
  name: cluster
spec:
  controller:
    # Fall back to HTTP for registries without TLS.
    allowInsecureRegistry: false
    # How often image tags are resolved to digests.
    tagResolutionPeriodSeconds: 300
  daemon:
    # How often bootc is polled when file notifications are unavailable.
    statusPollPeriodSeconds: 300
