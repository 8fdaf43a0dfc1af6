{{- /* The settings are literals. With a paramKind, the API server can keep stale values, or deny wrongly after it restarts. */}}
{{- if and (include "bootc-config.enabled" .) (.Values.admissionPolicy).enabled }}
{{- $declared := .Files.Get "files/declaration.yaml" | fromYaml }}
{{- $json := include "bootc-config.settings" . }}
{{- $settings := fromJson $json }}
{{- $insecure := $declared.insecureRegistry }}
{{- $turnsOn := printf "variables.%sIsNew && variables.%s == true" $insecure.key $insecure.key }}
{{- $insecureFault := printf "[insecure-registry] spec.%s.%s" $insecure.section $insecure.key }}
{{- $shared := dict "root" . "name" "bootc-config" }}
{{ include "bootc-config.admission-policy" (dict "root" . "name" "bootc-config" "fields" $declared.fields "failurePolicy" (.Values.failurePolicy | default "Fail") "annotations" (dict "bootc-config/settings" $json)) }}
    {{- /* One list, since the API server reports only the first validation that fails. */}}
    - name: faults
      expression: |-
        {{- range $declared.fields }}
        {{- if .maximum }}
        {{- include "bootc-config.period-faults" (dict "field" . "bounds" (get $settings .key | default dict)) | nindent 8 }} +
        {{- end }}
        {{- end }}
        {{- if eq (toString $settings.insecureRegistry) "deny" }}
        ({{ $turnsOn }} ? ['{{ $insecureFault }}: the insecureRegistry setting denies insecure registries (set it to false)'] : []) +
        {{- end }}
        {{- if ne (toString $settings.unknownFields) "warn" }}
        {{- range $declared.maps }}
        {{- include "bootc-config.unknown-faults" . | nindent 8 }} +
        {{- end }}
        {{- end }}
        {{- with $settings.requiredName }}
        (oldObject == null && object.metadata.name != '{{ . }}' ? ['[required-name] metadata.name: requiredName does not allow this name (name it {{ . }})'] : []) +
        {{- end }}
        []
  validations:
    - expression: size(variables.faults) == 0
      messageExpression: variables.faults.join('; ')
    {{- /* This policy is asked before any webhook, so it must let a probe that is meant for Kubewarden pass. */}}
    - expression: |-
        oldObject != null || !request.?dryRun.orValue(false) || size(variables.faults) > 0
          || object.metadata.?annotations[?'bootc-config/probe'].orValue('kubewarden') == 'kubewarden'
      message: "[probe] metadata.annotations: the policy is in force, and would allow this request"
{{ include "bootc-config.admission-binding" (set $shared "actions" (ternary (list "Warn" "Audit") (list "Deny") (eq (toString .Values.mode) "monitor"))) }}
{{- /* A policy either denies or warns, so the warning takes a second one. Kubewarden's module gives it by itself. */}}
{{- if and (eq ($settings.insecureRegistry | default "warn") "warn") (not (include "bootc-config.kubewarden" .)) }}
{{- $shared := dict "root" . "name" "bootc-config-warnings" "fields" (list $insecure) "failurePolicy" "Ignore" "actions" (list "Warn") }}
{{ include "bootc-config.admission-policy" $shared }}
  validations:
    - expression: "!({{ $turnsOn }})"
      message: "{{ $insecureFault }}: insecure registries are on, so tags may be resolved over plain HTTP (set it to false outside development)"
{{ include "bootc-config.admission-binding" $shared }}
{{- end }}
{{- end }}
