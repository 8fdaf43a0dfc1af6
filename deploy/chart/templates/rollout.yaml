{{- if and (include "bootc-config.enabled" .) (.Values.rollout).enabled }}
{{- $rollout := .Values.rollout }}
{{- $namespace := .Values.workloads.namespace }}
{{- $own := dict "root" . "name" "bootc-config-rollout" "namespace" $namespace "accounts" (list "bootc-config-rollout") }}
{{- $wait := ternary "10m" (toString $rollout.wait) (kindIs "invalid" $rollout.wait) }}
{{- /* Adding to a date is Helm's only way to Go's own reading of a duration. */}}
{{- $start := toDate "2006-01-02" "2000-01-01" }}
{{- $waitSeconds := sub (mustDateModify $wait $start | unixEpoch) (unixEpoch $start) }}
{{- $controlPlane := list (dict "key" "node-role.kubernetes.io/control-plane" "operator" "Exists" "effect" "NoSchedule") }}
{{- $resources := dict "requests" (dict "cpu" "10m" "memory" "32Mi") "limits" (dict "cpu" "500m" "memory" "128Mi") }}
apiVersion: v1
kind: ServiceAccount
{{ include "bootc-config.metadata" $own }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bootc-config.metadata" (omit $own "namespace") }}
rules:
  - {apiGroups: [node.bootc.dev], resources: [bootcoperatorconfigs, bootcnodes], verbs: [list]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [bootcoperatorconfigs.node.bootc.dev]
    verbs: [get]
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  {{- /* The deployed limits, which no restart may break. */}}
  - {apiGroups: [policies.kubewarden.io], resources: [clusteradmissionpolicies, clusteradmissionpolicygroups], verbs: [list]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [list]
{{ include "bootc-config.binding" (set $own "kind" "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "bootc-config.metadata" $own }}
rules:
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: {{ if $rollout.deployment }}[{{ quote $rollout.deployment }}]{{ else }}{{ include "bootc-config.controllers" . }}{{ end }}
    verbs: [patch]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [{{ $rollout.daemonSet | default .Values.workloads.daemonServiceAccount | quote }}]
    verbs: [patch]
{{ include "bootc-config.binding" (set $own "kind" "Role") }}
---
apiVersion: batch/v1
kind: CronJob
{{ include "bootc-config.metadata" $own }}
spec:
  schedule: {{ $rollout.schedule | default "*/5 * * * *" | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      {{- /* The next Job is the retry, and this one stays as a record of the failure. */}}
      backoffLimit: 0
      {{- /* Under Forbid, a Job whose pod never starts would block all later ones. The margin is for its start. */}}
      activeDeadlineSeconds: {{ add $waitSeconds 300 }}
      template:
        {{- if or .Values.commonLabels .Values.commonAnnotations }}
        metadata:
          {{- with .Values.commonLabels }}
          labels: {{ toJson . }}
          {{- end }}
          {{- with .Values.commonAnnotations }}
          annotations: {{ toJson . }}
          {{- end }}
        {{- end }}
        spec:
          serviceAccountName: bootc-config-rollout
          restartPolicy: Never
          {{- with $rollout.imagePullSecrets }}
          imagePullSecrets: {{ toJson . }}
          {{- end }}
          {{- with $rollout.nodeSelector }}
          nodeSelector: {{ toJson . }}
          {{- end }}
          tolerations: {{ ternary $controlPlane $rollout.tolerations (kindIs "invalid" $rollout.tolerations) | toJson }}
          containers:
            - name: rollout
              image: {{ required "rollout.image is required: give the image that `make push` pushed" $rollout.image | quote }}
              command: [/usr/local/bin/bootc-config]
              args: [rollout, {{ printf "--namespace=%s" $namespace | quote }}, {{ printf "--wait=%s" $wait | quote }}{{ if $rollout.force }}, --force{{ end }}]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
              resources: {{ mergeOverwrite $resources ($rollout.resources | default dict) | toJson }}
{{- end }}
