use super::*;

fn server(cluster: &mut Snapshot) -> &mut Server {
    cluster.guards.server.as_mut().unwrap()
}

fn no_kubewarden(cluster: &mut Snapshot) -> &mut Guards {
    server(cluster).serving = (access("server", &["list"]), Basis::Assumed);
    (cluster.guards.policies, cluster.guards.kubewarden_probe) = (Ok(None), Ok(Probe::Admitted));
    &mut cluster.guards
}

/// What an account sees that may ask about access, and may read no policy.
fn as_cron_job(cluster: &mut Snapshot) {
    let guessed = (access("usual", &["list"]), Basis::Guessed);
    (server(cluster).serving, server(cluster).scanning) = (guessed.clone(), guessed);
    let guards = &mut cluster.guards;
    (guards.policies, guards.admission_policy, guards.kubewarden_probe) =
        (failed(Code::Forbidden), failed(Code::Forbidden), failed(Code::Forbidden));
}

#[rstest]
#[case::granted(|_: &mut Snapshot| {}, Fine, "ns:server may list")]
#[case::denied(|it: &mut Snapshot| server(it).serving.0.missing = Ok(vec!["watch"]), Fault, "may not watch, so the policy may hang")]
#[case::assumed(|it: &mut Snapshot| server(it).serving.1 = Basis::Assumed, Fine, "this account is assumed")]
#[case::guessed(|it: &mut Snapshot| server(it).serving.1 = Basis::Guessed, Unknown, "this account is assumed")]
#[case::no_lookup(|it: &mut Snapshot| _ = it.limit(json!({"clusterLookup": false})), Fine, "none is needed")]
#[case::no_kubewarden(|it: &mut Snapshot| _ = no_kubewarden(it), Warning, "Kubewarden is not installed")]
#[case::denied_with_no_policy_in_sight(|it: &mut Snapshot| { server(it).serving.0.missing = Ok(vec!["list"]); it.guards.policies = failed(Code::Forbidden) }, Unknown, "may not list")]
fn policy_server_access(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::PolicyServerAccess, spoil, status, text);
}

#[rstest]
#[case::granted(|_: &mut Snapshot| {}, Fine, "ns:scanner may list")]
#[case::denied(|it: &mut Snapshot| server(it).scanning.0.missing = Ok(vec!["list"]), Fault, "audits silently skip")]
#[case::the_other_engine_alone(|it: &mut Snapshot| _ = builtin(it), Fine, "none is needed")]
fn audit_scanner_access(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::AuditScannerAccess, spoil, status, text);
}

#[rstest]
fn forbidden_never_passes_for_absent(
    #[values(
        Check::PolicyServerAccess,
        Check::AuditScannerAccess,
        Check::Policy,
        Check::Enforcement
    )]
    check: Check,
) {
    assert_check(check, as_cron_job, Unknown, "");
}

fn in_group(cluster: &mut Snapshot) -> &mut Policy {
    let member = Policy { name: "all".into(), member: Some("ours".into()), ..policy(json!({})) };
    (cluster.guards.policies, cluster.guards.groups) = (Ok(Some(vec![])), Ok(vec![member]));
    &mut cluster.guards.groups.as_mut().unwrap()[0]
}

#[rstest]
#[case::active(|_: &mut Snapshot| {}, Fine, "bootc-config is in protect mode")]
#[case::monitor_mode(|it: &mut Snapshot| it.policy().denies = false, Fault, r#"{"spec":{"mode":"protect"}}"#)]
#[case::failing_open(|it: &mut Snapshot| it.policy().fails_open = true, Warning, "admits everything")]
#[case::no_update(|it: &mut Snapshot| it.policy().scope.rules = vec![rule(&["CREATE"])], Fault, "no rule for UPDATE,")]
#[case::only_namespaced(|it: &mut Snapshot| it.policy().scope.rules[0].scope = Some("Namespaced".into()), Fault, "no rule for CREATE or UPDATE")]
#[case::by_label(|it: &mut Snapshot| it.policy().scope.selects_objects = true, Fault, "objectSelector")]
#[case::no_grant(|it: &mut Snapshot| it.policy().grants.clear(), Fault, "context grant")]
#[case::bad_settings(|it: &mut Snapshot| _ = it.limit(json!({"requiredNmae": "a"})), Fault, "write requiredName")]
#[case::no_singleton_rule(|it: &mut Snapshot| _ = it.limit(json!({"clusterLookup": false})), Warning, "singleton rule unchecked")]
#[case::a_required_name_is_enough(|it: &mut Snapshot| it.limit(json!({"clusterLookup": false, "requiredName": "a"})).policy().grants.clear(), Fine, "protect")]
#[case::an_old_pod_answers(|it: &mut Snapshot| it.policy().conditions = vec![condition("PolicyActive", "False")], Fault, "PolicyActive false (why)")]
#[case::pending(|it: &mut Snapshot| it.policy().status = Some("pending".into()), Fault, "is pending")]
#[case::no_policy_server(|it: &mut Snapshot| server(it).is_missing = true, Fault, "PolicyServer default, which does not exist")]
#[case::none(|it: &mut Snapshot| it.guards.policies = Ok(Some(vec![])), Fault, "no ClusterAdmissionPolicy of ours")]
#[case::only_the_one_for_flags(|it: &mut Snapshot| it.policy().scope.rules[0].api_groups = vec!["apps".into()], Fault, "no ClusterAdmissionPolicy of ours")]
#[case::none_and_groups_unseen(|it: &mut Snapshot| (it.guards.policies, it.guards.groups) = (Ok(Some(vec![])), failed(Code::Forbidden)), Unknown, "forbidden")]
#[case::registered_by_hand(|it: &mut Snapshot| it.guards.policies = Ok(None), Warning, "CRDs are not installed")]
#[case::in_a_group(|it: &mut Snapshot| _ = in_group(it), Fine, "the policy group all is in protect mode")]
#[case::in_a_group_with_no_grant(|it: &mut Snapshot| in_group(it).grants.clear(), Fault, r#"clusteradmissionpolicygroup all --type merge -p '{"spec":{"policies":{"ours":"#)]
fn kubewardens_policy(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Policy, spoil, status, text);
}

/// As the only engine.
fn builtin(cluster: &mut Snapshot) -> &mut AdmissionPolicy {
    let Policy { name, scope, settings, .. } = policy(json!({"requiredName": "a"}));
    let builtin = AdmissionPolicy {
        name,
        fails_open: false,
        scope,
        settings,
        denying_bindings: vec![Scope::default()],
    };
    let probe =
        Ok(Probe::Denied("ValidatingAdmissionPolicy 'a' denied request: [probe] a: b".into()));
    let guards = &mut cluster.guards;
    (guards.policies, guards.server, guards.admission_policy_probe) = (Ok(None), None, probe);
    guards.admission_policy = Ok(Some(builtin));
    guards.admission_policy.as_mut().unwrap().as_mut().unwrap()
}

fn beside_kubewarden(cluster: &mut Snapshot) {
    builtin(cluster).settings = settings(json!({}));
    (cluster.guards.policies, cluster.guards.server) =
        (healthy().guards.policies, healthy().guards.server);
}

#[rstest]
#[case::bound(|it: &mut Snapshot| _ = builtin(it), Fine, "is bound to deny")]
#[case::unbound(|it: &mut Snapshot| builtin(it).denying_bindings.clear(), Fault, "no binding that denies")]
#[case::failing_open(|it: &mut Snapshot| builtin(it).fails_open = true, Warning, "failurePolicy=Fail")]
#[case::excluding(|it: &mut Snapshot| builtin(it).scope.excluded = vec![rule(&["UPDATE"])], Fault, "has no rule for UPDATE")]
#[case::a_binding_for_all(|it: &mut Snapshot| builtin(it).denying_bindings[0].rules = vec![rule(&["*"])], Fine, "bound")]
#[case::a_binding_for_creates(|it: &mut Snapshot| builtin(it).denying_bindings[0].rules = vec![rule(&["CREATE"])], Fault, "leave out UPDATE")]
#[case::a_binding_for_one_name(|it: &mut Snapshot| builtin(it).denying_bindings[0].rules = vec![Rule { resource_names: vec!["b".into()], ..rule(&["*"]) }], Fault, "leave out CREATE or UPDATE")]
#[case::a_binding_that_excludes(|it: &mut Snapshot| builtin(it).denying_bindings[0].excluded = vec![rule(&["*"])], Fault, "leave out")]
#[case::a_binding_by_label(|it: &mut Snapshot| builtin(it).denying_bindings[0].selects_objects = true, Fault, "leave out")]
#[case::no_required_name(|it: &mut Snapshot| builtin(it).settings = settings(json!({})), Warning, "without requiredName")]
#[case::beside_kubewarden(beside_kubewarden, Fine, "leaves the singleton rule to Kubewarden")]
#[case::bad_settings(|it: &mut Snapshot| builtin(it).settings = settings(json!(1)), Fault, "records bad settings")]
fn the_admission_policy(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Policy, spoil, status, text);
}

fn answer(cluster: &mut Snapshot, message: &str) {
    cluster.guards.kubewarden_probe = by_webhook(message);
}

#[rstest]
#[case::denied(|_: &mut Snapshot| {}, Fine, "the policy denied the probe, with code probe")]
#[case::denied_by_a_limit(|it: &mut Snapshot| answer(it, "[out-of-range] spec.a: b"), Fine, "with code out-of-range")]
#[case::crossed_bounds(|it: &mut Snapshot| answer(it, "[out-of-range] settings.a: b"), Fault, "denies even a valid")]
#[case::a_failed_lookup(|it: &mut Snapshot| answer(it, "[lookup-failed] a"), Fault, "[lookup-failed]")]
#[case::a_trap(|it: &mut Snapshot| answer(it, "the module trapped"), Fault, "the module trapped")]
#[case::another_webhook(|it: &mut Snapshot| it.guards.kubewarden_probe = Ok(Probe::Denied("admission webhook \"b\" denied".into())), Unknown, "something else denied")]
#[case::the_other_engine(|it: &mut Snapshot| it.guards.kubewarden_probe = Ok(Probe::Denied("[probe] a: b".into())), Unknown, "something else denied")]
#[case::admitted(|it: &mut Snapshot| it.guards.kubewarden_probe = Ok(Probe::Admitted), Fault, "not in force")]
#[case::unanswered(|it: &mut Snapshot| it.guards.kubewarden_probe = Ok(Probe::Unanswered("down".into())), Fault, "can be written: down")]
#[case::no_engine(|it: &mut Snapshot| _ = no_kubewarden(it), Warning, "nothing stops a second configuration")]
#[case::the_other_engine_is_unseen(|it: &mut Snapshot| no_kubewarden(it).admission_policy = failed(Code::Forbidden), Unknown, "forbidden")]
#[case::admitted_with_no_policy_in_sight(|it: &mut Snapshot| no_kubewarden(it).policies = failed(Code::Forbidden), Unknown, "forbidden")]
#[case::the_admission_policy(|it: &mut Snapshot| _ = builtin(it), Fine, "the ValidatingAdmissionPolicy denied the probe")]
#[case::past_the_admission_policy(|it: &mut Snapshot| { builtin(it); it.guards.admission_policy_probe = by_webhook("[probe] a") }, Fault, "got past")]
fn enforcement(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Enforcement, spoil, status, text);
}
