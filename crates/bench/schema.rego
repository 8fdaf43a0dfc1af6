# The peer: the schema's rules alone, with no settings, singleton rule or warnings.
package schema

fields := {
	"controller": {"allowInsecureRegistry": "boolean", "tagResolutionPeriodSeconds": "period"},
	"daemon": {"statusPollPeriodSeconds": "period"},
}

spec := input.request.object.spec

fits(null, _)

fits(value, "boolean") if is_boolean(value)

fits(value, "period") if {
	is_number(value)
	value == floor(value)
	value >= 1
	value <= 2147483647
}

faults contains "spec must be an object" if not is_object(object.get(input.request.object, "spec", null))

faults contains concat("", ["bad section ", section]) if {
	some section, value in spec
	not sound(section, value)
}

faults contains concat("", ["bad field ", section, ".", key]) if {
	some section, values in spec
	some key, value in values
	not fits(value, object.get(fields, [section, key], "unknown"))
}

sound(section, value) if {
	fields[section]
	type_name(value) in {"object", "null"}
}

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(faults) == 0, "status": {"message": concat("; ", faults)}},
}
