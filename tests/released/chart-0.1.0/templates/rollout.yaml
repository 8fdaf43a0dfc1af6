{{- if and (include "bootc-config.enabled" .) (.Values.rollout).enabled }}
{{- $rollout := .Values.rollout }}
{{- $namespace := .Values.workloads.namespace }}
{{- $own := dict "root" . "name" "bootc-config-rollout" "namespace" $namespace "accounts" (list "bootc-config-rollout") }}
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
      {{- /* A second attempt would find the checksum, succeed, and hide the failure. */}}
      backoffLimit: 0
      template:
        {{- with .Values.commonLabels }}
        metadata:
          labels: {{ toJson . }}
        {{- end }}
        spec:
          serviceAccountName: bootc-config-rollout
          restartPolicy: Never
          {{- with $rollout.imagePullSecrets }}
          imagePullSecrets: {{ toJson . }}
          {{- end }}
          containers:
            - name: rollout
              image: {{ required "rollout.image is required: give the image that `make push` pushed" $rollout.image | quote }}
              command: [/usr/local/bin/bootc-config]
              args: [rollout, {{ printf "--namespace=%s" $namespace | quote }}, {{ printf "--wait=%v" (ternary "10m" $rollout.wait (kindIs "invalid" $rollout.wait)) | quote }}]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
              resources:
                requests: {cpu: 10m, memory: 32Mi}
                limits: {memory: 128Mi}
{{- end }}
