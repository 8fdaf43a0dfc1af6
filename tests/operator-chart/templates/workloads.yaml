{{- range $component, $container := dict "controller" "manager" "daemon" "daemon" }}
---
apiVersion: apps/v1
kind: {{ ternary "DaemonSet" "Deployment" (eq $component "daemon") }}
metadata:
  name: {{ $.Release.Name }}-{{ $component }}
  namespace: {{ $.Release.Namespace }}
  labels: {app.kubernetes.io/name: {{ $.Values.nameOverride | default "bootc-operator" }} }
spec:
  selector:
    matchLabels: &labels {app.kubernetes.io/name: bootc-operator, app.kubernetes.io/component: {{ $component }} }
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: {{ $.Release.Name }}-{{ $component }}
      containers:
        - {name: {{ $container }}, image: operator, command: [{{ $container }}]}
{{- end }}
