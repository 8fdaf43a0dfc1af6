{{/* A ClusterAdmissionPolicy for our module, down to its rules. Takes root and name. */}}
{{- define "bootc-config.policy" -}}
{{- $values := .root.Values }}
{{- $module := required "module is required: pass --set module=registry://HOST/PATH@sha256:DIGEST, or kubewarden.enabled=false" $values.module }}
{{- /* Audit reports read these from the policy, and not from the module's metadata. */}}
{{- $audit := dict "io.kubewarden.policy.severity" "high" "io.kubewarden.policy.category" "Resource validation" -}}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
{{ include "bootc-config.metadata" (dict "root" .root "name" .name "annotations" $audit) }}
spec:
  module: {{ printf "registry://%s" (trimPrefix "registry://" $module) | quote }}
  policyServer: {{ quote $values.policyServer.name }}
  mode: {{ $values.mode | default "protect" }}
  mutating: false
  failurePolicy: {{ $values.failurePolicy | default "Fail" }}
  timeoutSeconds: {{ $values.timeoutSeconds | default 10 }}
  backgroundAudit: true
  settings: {{ include "bootc-config.settings" .root }}
{{- end }}

{{/* Why the module is not this chart's, if its address shows that. A release records its module's digest. */}}
{{- define "bootc-config.stale-module" }}
{{- $parts := splitList "@" .Values.module }}
{{- $number := "(0|[1-9][0-9]{0,8})" }}
{{- $version := regexFind (printf ":v?%s(\\.%s){2}(-[^/]*)?$" $number $number) (first $parts) | regexFind "[0-9.]+" }}
{{- $released := .Files.Get "files/module-digest" | trim }}
{{- if and $released (eq (len $parts) 2) (eq (last $parts) $released) }}
{{- else if and $version (semverCompare (printf "<%s-0" .Chart.AppVersion) $version) -}}
names version {{ $version }}, which is older than this chart's {{ .Chart.AppVersion }}
{{- else if and $released (eq (len $parts) 2) (not $version) -}}
names another digest than that of this chart's {{ .Chart.AppVersion }}, so it may be older
{{- end }}
{{- end }}
