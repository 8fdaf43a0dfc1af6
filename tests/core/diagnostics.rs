use bootc_config::{Code, Severity};

use crate::{HEAD, check, only, period, place, with_period};

#[test]
fn a_bad_period_gets_the_value_to_write() {
    let any = "write a whole number of seconds from 1 to 2147483647";
    for (value, code, help) in [
        ("5m", Code::WrongType, "write 300"),
        ("1h30m", Code::WrongType, "write 5400"),
        ("14d", Code::WrongType, "write 1209600"),
        ("\"300\"", Code::WrongType, "remove the quotes"),
        ("\"1.2096e+06\"", Code::WrongType, "write 1209600, without quotes"),
        ("299.9999999", Code::WrongType, "write 300"),
        ("1500ms", Code::WrongType, any),
        ("\"0\"", Code::WrongType, any),
        ("0", Code::OutOfRange, any),
        ("2147483648", Code::OutOfRange, any),
    ] {
        let fault = only(check(with_period(value)));
        assert_eq!((fault.code, fault.help.as_deref()), (code, Some(help)), "{value}");
        assert_eq!((&*fault.path, place(&fault)), ("spec.daemon.statusPollPeriodSeconds", (7, 30)));
    }
}

#[test]
fn a_period_out_of_range_is_too_short_or_too_long() {
    for (value, side) in [("-1", "short"), ("0", "short"), ("2147483648", "long")] {
        let message = only(check(with_period(value))).message;
        assert!(message.ends_with(&format!("is too {side} for a period")), "{message}");
    }
}

#[test]
fn a_switch_in_quotes_is_told_to_lose_them() {
    for (value, help) in [("'false'", "remove the quotes"), ("'no'", "write true or false")] {
        let fault =
            only(check(format!("{HEAD}spec: {{controller: {{allowInsecureRegistry: {value}}}}}")));
        assert_eq!(fault.help.as_deref(), Some(help));
    }
}

#[test]
fn helms_exponent_is_a_whole_number() {
    assert_eq!(period(&check(with_period("1.2096e+06"))), 1_209_600);
}

#[test]
fn a_leading_zero_is_octal_and_warns_only_if_that_changes_the_value() {
    let report = check(with_period("0300"));
    assert_eq!(period(&report), 192);
    let warning = only(report);
    assert_eq!((warning.severity, warning.code), (Severity::Warning, Code::Octal));
    assert_eq!(warning.help.as_deref(), Some("write 300, or 192 if that is meant"));
    for plain in ["007", "089", "0o300"] {
        assert_eq!(check(with_period(plain)).diagnostics, [], "{plain}");
    }
}

#[test]
fn a_wrong_key_gets_its_right_name_and_place() {
    for (spec, help) in [
        ("{controller: {tagResolutionPeriodSecond: 10}}", "write tagResolutionPeriodSeconds"),
        ("{controller: {AllowInsecureRegistry: true}}", "write allowInsecureRegistry"),
        ("{controller: {allow_insecure_registry: true}}", "write allowInsecureRegistry"),
        ("{daemon: {bootc-poll-interval: 5}}", "write statusPollPeriodSeconds"),
        ("{deamon: {}}", "write daemon"),
        (
            "{daemon: {tagResolutionPeriodSeconds: 1}}",
            "move it to spec.controller.tagResolutionPeriodSeconds",
        ),
        ("{daemon.statusPollPeriodSeconds: 1}", "move it to spec.daemon.statusPollPeriodSeconds"),
        ("{}\ndaemon: {}", "move it to spec.daemon"),
        (
            "{foo: 1}",
            "remove it, or use one of controller, daemon; if it belongs to a newer CRD, add that CRD to the input",
        ),
    ] {
        let fault = only(check(format!("{HEAD}spec: {spec}\n")));
        assert_eq!((fault.code, fault.help.as_deref()), (Code::UnknownField, Some(help)), "{spec}");
    }
}

#[test]
fn every_fault_is_reported_in_the_order_of_the_file() {
    let text = format!(
        "{HEAD}  lables: {{}}\nspec:\n  daemon: {{statusPollPeriodSeconds: 0}}\n  controller: 1\n---\nkind: Pod\n"
    );
    let found: Vec<_> =
        check(text).diagnostics.iter().map(|fault| (place(fault).0, fault.code)).collect();
    assert_eq!(
        found,
        [
            (5, Code::UnknownField),
            (7, Code::OutOfRange),
            (8, Code::WrongType),
            (10, Code::Required)
        ]
    );
}

#[test]
fn quoted_text_is_escaped_and_cut_short() {
    let hostile = format!(r#""\e[2J\n::error::\u202e{}""#, "x".repeat(900));
    let report = check(format!("{}    {hostile}: 1\n", with_period(&hostile)));
    assert_eq!(report.diagnostics.len(), 2);
    for line in report.diagnostics.iter().map(ToString::to_string) {
        assert!(
            line.contains(r"\u{1b}[2J\n::error::\u{202e}xxx")
                && line.is_ascii()
                && line.len() < 300,
            "{line}"
        );
    }
}

#[test]
fn causes_that_are_hard_to_see_are_named() {
    let good = with_period("60");
    for (text, cause) in [
        (good.replace("  ", "\u{a0}\u{a0}"), "non-breaking space"),
        (good.replace(": 60", ":\u{a0}60"), "non-breaking space"),
        (good.replace("Config", "Config\u{a0}"), "non-breaking space"),
        (good.replace("cluster", "\u{201c}cluster\u{201d}"), "smart quote"),
        (good.replace("BootcOperatorConfig", "\u{2018}BootcOperatorConfig\u{2019}"), "smart quote"),
        (good.replace("daemon", "dae\u{200b}mon"), "invisible character"),
        (good.replace("  ", "\t"), "tab"),
        (good.replace("  daemon", "\t\n  daemon"), "tab"),
        (with_period("{{ .Values.period }}"), "unrendered template"),
        (with_period("\"{{ .Values.period }}\""), "unrendered template"),
        (format!("```yaml\n{good}```\n"), "Markdown"),
        (format!("$ kubectl get bootcoperatorconfig -o yaml\n{good}"), "shell command"),
        (good.replace("Seconds:", "Seconds"), "no colon"),
        (good.replace("spec:", "spec"), "no colon"),
        (format!("apiVersion: v1\nkind: Pod\n--\n{good}"), "separator"),
        (good.replace("  daemon", "<<<<<<< HEAD\n  daemon"), "merge conflict"),
        (format!("// note\n{good}"), "// comment"),
        (format!("{{{{- if .Values.on }}}}\n{good}{{{{- end }}}}\n"), "unrendered template"),
        (
            good.replace("spec:\n", "spec:\n  {{- toYaml .Values.spec | nindent 2 }}\n"),
            "unrendered template",
        ),
        (good.chars().flat_map(|c| [c, '\0']).collect(), "UTF-16"),
    ] {
        let report = check(&text);
        assert!(
            !report.valid && report.diagnostics.iter().any(|fault| fault.message.contains(cause)),
            "{text}\n{report:#?}"
        );
    }
}

#[test]
fn a_look_alike_in_a_comment_is_not_blamed() {
    let fault = only(check(with_period("5m # \u{201c}five\u{201d} {{ minutes }}")));
    assert_eq!(fault.help.as_deref(), Some("write 300"));
}

#[test]
fn a_section_that_is_no_object_gets_help_for_its_own_slip() {
    for (value, help) in [
        ("[{statusPollPeriodSeconds: 60}]", "write the keys with no '-' before them"),
        ("statusPollPeriodSeconds:60", "put a space after each ':'"),
        ("sixty", "write an object with any of statusPollPeriodSeconds"),
    ] {
        let fault = only(check(format!("{HEAD}spec:\n  daemon: {value}\n")));
        assert_eq!(fault.help.as_deref(), Some(help), "{value}");
    }
}

#[test]
fn a_key_is_renamed_only_when_that_drops_nothing_and_turns_nothing_insecure_on() {
    let (period, insecure) = ("tagResolutionPeriodSeconds", "allowInsecureRegistry");
    for (entries, renamed) in [
        ("tagResolutionPeriodSecond: 60", Some(period)),
        ("tagResolutionPeriodSecond: 60, tagResolutionPeriodSeconds: 30", None),
        ("allowInsecureRegistri: false", Some(insecure)),
        ("allowInsecureRegistri: 'false'", Some(insecure)),
        ("allowInsecureRegistri: true", None),
    ] {
        let fault = only(check(format!("{HEAD}spec:\n  controller: {{{entries}}}\n")));
        assert_eq!(fault.location.unwrap().replacement.as_deref(), renamed, "{entries}");
    }
}

#[test]
fn a_missing_colon_is_blamed_on_its_own_line() {
    let good = format!(
        "{HEAD}  labels:\n    example.com/a: b\n    c: d\nspec:\n  controller:\n    allowInsecureRegistry: false\n    tagResolutionPeriodSeconds: 1\n  daemon:\n    statusPollPeriodSeconds: 1\n"
    );
    for (ending, lines_each) in [("\n", 1), ("\r\n", 1), (" # note\n\n# a: b\n", 3)] {
        for wrong in 0..good.lines().count() {
            let line = |(index, line): (usize, &str)| {
                line.replacen(':', "", usize::from(index == wrong)) + ending
            };
            let text: String = good.lines().enumerate().map(line).collect();
            let fault = only(check(&text));
            assert_eq!(
                (place(&fault).0, fault.help.as_deref()),
                (wrong * lines_each + 1, Some("put ':' after the key")),
                "{text}"
            );
        }
    }
}

#[test]
fn a_garbled_kind_is_not_listed_as_skipped() {
    let report =
        check("apiVersion: v1\nkind: ConfigMap\n  metadata\n---\napiVersion: v1\nkind: Pod\n");
    assert_eq!(Vec::from_iter(&report.summary.skipped_kinds), ["Pod"]);
}

#[test]
fn a_variables_default_gets_the_help_of_its_value_and_no_fix() {
    let report = check(with_period("${POLL:=5m}"));
    let [fault, warning] = &report.diagnostics[..] else { panic!("{report:#?}") };
    assert_eq!((fault.help.as_deref(), warning.code), (Some("write 300"), Code::NotRendered));
    assert_eq!(fault.location.as_ref().unwrap().replacement, None);
    assert_eq!(period(&check(with_period("\"${POLL:-45}\""))), 45);
    assert_eq!(check(with_period("${POLL}")).configs, []);
}

#[test]
fn a_key_in_another_unit_is_told_the_unit() {
    let fault = only(check(with_period("500").replace("PeriodSeconds", "PeriodMSeconds")));
    assert_eq!(
        fault.help.as_deref(),
        Some("write statusPollPeriodSeconds, with the value in seconds")
    );
}
