# The policy's address, with a tag or a digest. It has no default in the source, because a module
# that cannot be pulled stops the whole policy server. A released chart has it filled in.
module: ""

# The policy's settings; values.schema.json lists them.
settings: {}

crd:
  # Set to false where bootc-operator ships the CRD.
  install: true

# The accounts of bootc-operator's workloads, which may list.
workloads:
  namespace: bootc-operator
  controllerServiceAccount: bootc-operator-controller-manager
  daemonServiceAccount: bootc-operator-daemon

# The PolicyServer that runs the policy, and its account, which may get, list and watch.
policyServer:
  name: default
  namespace: kubewarden
  serviceAccount: policy-server

# The account of Kubewarden's audit scanner, which may list.
auditScanner:
  namespace: kubewarden
  serviceAccount: audit-scanner
