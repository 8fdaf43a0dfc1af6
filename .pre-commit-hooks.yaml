- id: bootc-config
  name: bootc-config check
  description: Checks BootcOperatorConfig manifests. It needs bootc-config on PATH.
  entry: bootc-config check --only-ours
  language: system
  files: \.(yaml|yml|json)$|(^|/)Kustomization$
  # The files must meet in one run to count as one cluster.
  require_serial: true
