apiVersion: v1
kind: List
items:
- apiVersion: node.bootc.dev/v1alpha1
  kind: BootcOperatorConfig
  metadata:
    name: "cluster"
    creationTimestamp: 2026-01-01T00:00:00Z
    labels: &a {a: b}
    annotations:
      <<: *a
      c: |
        d
  spec: {controller: {allowInsecureRegistry: yes}, daemon: {statusPollPeriodSeconds: !!int 0300}}
---
