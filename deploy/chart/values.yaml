# False renders nothing. A parent chart can use it as the dependency's condition.
enabled: true

# The policy's address, with a tag or a digest. It has no default in the source, because a module
# that cannot be pulled stops the whole policy server. A released chart has it filled in.
module: ""

# The settings of both engines; values.schema.json lists them.
settings:
  # The API server drops what its CRD lacks, so a policy only ever sees the fields of a newer CRD.
  unknownFields: warn

# protect denies. monitor only reports, which suits a new limit. Kubewarden will not go from protect
# to monitor in place: delete the ClusterAdmissionPolicy, then upgrade.
mode: protect
# Fail refuses a change while the policy cannot answer. Ignore lets it through.
failurePolicy: Fail
# How long the API server waits for Kubewarden, from 1 to 30.
timeoutSeconds: 10

# Added to every object of this chart. Its own annotations win.
commonLabels: {}
commonAnnotations: {}

kubewarden:
  # The ClusterAdmissionPolicy, and the RBAC of Kubewarden's accounts.
  enabled: true

admissionPolicy:
  # A ValidatingAdmissionPolicy, which needs no Kubewarden. It cannot look for a second
  # configuration, so set settings.requiredName with it.
  enabled: false

crd:
  # Set to false where bootc-operator ships the CRD. Helm, Argo CD and Flux then leave ours in place.
  install: true

# The accounts of bootc-operator's workloads, which may list. The controller's default also covers
# bootc-operator-controller, which is its name under bootc-operator's own chart.
workloads:
  namespace: bootc-operator
  controllerServiceAccount: bootc-operator-controller-manager
  daemonServiceAccount: bootc-operator-daemon
  # A second Kubewarden policy, which holds the flags of the operator's workloads to the settings.
  # While the policy server is down, their commands, arguments and environment cannot be changed.
  guardFlags: false

# The PolicyServer that runs the policy, and its account, which may get, list and watch.
# Kubewarden will not change the name in place: delete the ClusterAdmissionPolicy, then upgrade.
policyServer:
  name: default
  namespace: kubewarden
  serviceAccount: policy-server

# The account of Kubewarden's audit scanner, which may list.
auditScanner:
  namespace: kubewarden
  serviceAccount: audit-scanner

doctor:
  # The ClusterRole bootc-config-doctor, for you to bind. It can read every pod's log, and create a
  # configuration: RBAC cannot grant the probe's dry run alone.
  clusterRole: false

rollout:
  # A CronJob in workloads.namespace that runs `bootc-config rollout`.
  # Its account may patch the privileged DaemonSet, WHICH IS ROOT ON EVERY NODE. That right is
  # limited to the names below, and anyone who can run a pod in that namespace can use it.
  enabled: false
  schedule: "*/5 * * * *"
  # The bootc-config image. A released chart has it filled in.
  image: ""
  imagePullSecrets: []
  # The workloads that it may patch. By default they have the names of their accounts.
  deployment: ""
  daemonSet: ""
  # How long one run waits, as a Go duration; 0 does not wait. Its Job is stopped five minutes later.
  wait: 10m
  # Passes --force to every run. Read `bootc-config rollout --help` first.
  force: false
  nodeSelector: {}
  # A list of your own replaces this one.
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  # Merged over these. A ResourceQuota can demand all four.
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {cpu: 500m, memory: 128Mi}
