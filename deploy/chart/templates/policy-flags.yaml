{{- if and (include "bootc-config.enabled" .) .Values.workloads.guardFlags }}
{{- if not (include "bootc-config.kubewarden" .) }}
{{- fail "workloads.guardFlags needs kubewarden.enabled: the ValidatingAdmissionPolicy reads no flags" }}
{{- end }}
{{- /* A condition that fails refuses the request, so each step is optional. */}}
{{- $label := "%s.?spec.?template.?metadata.?labels[?'app.kubernetes.io/%s'].orValue('')" }}
{{- $containers := "%s.spec.template.spec.containers.map(it, [dyn(it.name), dyn(it.?command.orValue([])), dyn(it.?args.orValue([])), dyn(it.?env.orValue([]))])" }}
{{ include "bootc-config.policy" (dict "root" . "name" "bootc-config-flags") }}
  rules:
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [deployments, daemonsets]
      operations: [CREATE, UPDATE]
  {{- /* The API server decides these itself. An objectSelector would read the workload's own labels, which need not be its pods'. */}}
  matchConditions:
    - name: makes-the-operators-pods
      expression: |-
        {{ printf $label "object" "name" }} == 'bootc-operator'
          && {{ printf $label "object" "component" }} in {{ (.Files.Get "files/declaration.yaml" | fromYaml).components | toJson }}
    {{- /* A restart, a scale or a new image still works while the policy server is down. */}}
    - name: flags-may-change
      expression: |-
        oldObject == null
          || {{ printf $label "oldObject" "name" }} != {{ printf $label "object" "name" }}
          || {{ printf $label "oldObject" "component" }} != {{ printf $label "object" "component" }}
          || {{ printf $containers "oldObject" }}
            != {{ printf $containers "object" }}
{{- end }}
