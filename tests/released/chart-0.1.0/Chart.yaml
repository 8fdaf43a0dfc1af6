apiVersion: v2
name: bootc-config
description: The BootcOperatorConfig CRD, its RBAC and its Kubewarden policy
type: application
version: 0.1.0
appVersion: 0.1.0
# Without validation ratcheting, our CRD's maximum would lock an object that already stores more.
kubeVersion: ">=1.30.0-0"
