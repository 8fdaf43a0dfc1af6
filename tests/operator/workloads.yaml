apiVersion: v1
kind: Namespace
metadata:
  name: bootc-operator
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bootc-operator-controller-manager
  namespace: bootc-operator
  labels: &labels
    app.kubernetes.io/name: bootc-operator
    app.kubernetes.io/component: controller
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: bootc-operator-controller-manager
      containers:
        - {name: manager, image: operator, command: [manager], args: [--leader-elect]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: bootc-operator-daemon
  namespace: bootc-operator
  labels: &labels
    app.kubernetes.io/name: bootc-operator
    app.kubernetes.io/component: daemon
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: bootc-operator-daemon
      containers:
        - {name: daemon, image: operator, command: [daemon]}
