{{/* A ValidatingAdmissionPolicy for configurations, down to its variables, which are each field before and after. Takes root, name, failurePolicy and annotations. */}}
{{- define "bootc-config.admission-policy" -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "bootc-config.metadata" . }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  failurePolicy: {{ .failurePolicy }}
  matchConstraints:
    resourceRules:
      - apiGroups: [node.bootc.dev]
        apiVersions: [v1alpha1]
        resources: [bootcoperatorconfigs]
        operations: [CREATE, UPDATE]
  variables:
  {{- range .fields }}
    {{- $value := printf "?spec.?%s.?%s.orValue(%s)" .section .key (toJson .default) }}
    - name: {{ .key }}
      expression: dyn(object).{{ $value }}
    - name: {{ .key }}IsNew
      expression: oldObject == null || dyn(oldObject).{{ $value }} != variables.{{ .key }}
  {{- end }}
{{- end }}

{{/* Takes root, name and actions. */}}
{{- define "bootc-config.admission-binding" -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "bootc-config.metadata" . }}
spec:
  policyName: {{ .name }}
  validationActions: {{ toJson .actions }}
{{- end }}

{{/* CEL for the list of a period's faults. Takes field and bounds. The CRD lets some fractions through. */}}
{{- define "bootc-config.period-faults" -}}
{{- $value := printf "variables.%s" .field.key }}
{{- $path := printf "spec.%s.%s" .field.section .field.key -}}
(!{{ $value }}IsNew ? []
  : type({{ $value }}) != int && (type({{ $value }}) != double || {{ $value }} > -9e18 && {{ $value }} < 9e18 && double(int({{ $value }})) != {{ $value }})
  ? ['[wrong-type] {{ $path }}: expected a whole number of seconds (write one from {{ int64 .field.minimum }} to {{ int64 .field.maximum }})']
  {{- $min := int64 (.bounds.min | default .field.minimum) }}
  {{- $max := int64 (.bounds.max | default .field.maximum) }}
  : double({{ $value }}) < {{ $min }}.0 ? ['[out-of-range] {{ $path }}: ' + string({{ $value }}) + ' is below the minimum (write at least {{ $min }})']
  : double({{ $value }}) > {{ $max }}.0 ? ['[out-of-range] {{ $path }}: ' + string({{ $value }}) + ' is above the maximum (write at most {{ $max }})']
  : [])
{{- end }}

{{/* CEL for the list of unknown keys in one map whose values are new. Takes path and keys. */}}
{{- define "bootc-config.unknown-faults" -}}
{{- $map := printf "?%s.orValue({})" (replace "." ".?" .path) -}}
dyn(object).{{ $map }}.filter(key, !(key in {{ toJson .keys }})
  && (oldObject == null || !(key in dyn(oldObject).{{ $map }}) || dyn(oldObject).{{ $map }}[key] != dyn(object).{{ $map }}[key])
).map(key, '[unknown-field] {{ .path }}.' + string(key) + ': unknown field (remove it, or set unknownFields to warn)')
{{- end }}
