apiVersion: node.bootc.dev/v1alpha1
kind: BootcOperatorConfig
metadata:
  name: cluster
spec:
  controller:
    tagResolutionPeriodSecond: 10
  daemon:
    statusPollPeriodSeconds: 5m
