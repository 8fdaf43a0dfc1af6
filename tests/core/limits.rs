use bootc_config::{Checker, Code, PolicySettings};

use crate::{HEAD, check, only};

#[test]
fn nesting_is_allowed_to_256_levels() {
    let brackets = |levels: usize| "[".repeat(levels - 1) + &"]".repeat(levels - 1);
    let forms: [&dyn Fn(usize) -> String; 4] = [
        &|levels| format!(r#"{{"apiVersion": "v1", "kind": "Pod", "a": {}}}"#, brackets(levels)),
        &|levels| format!("apiVersion: v1\nkind: Pod\na: {}", brackets(levels)),
        &|levels| format!("apiVersion: v1\nkind: Pod\na:\n{}b", "- ".repeat(levels - 1)),
        &|levels| format!("apiVersion: v1\nkind: Pod\na: &a {}\nb: [*a]", brackets(levels - 1)),
    ];
    for form in forms {
        assert_eq!(check(form(256)).diagnostics, []);
        assert_eq!(only(check(form(257))).code, Code::TooLarge);
        assert_eq!(only(check(form(100_000))).code, Code::TooLarge);
    }
}

#[test]
fn an_alias_bomb_is_refused_even_in_another_kind() {
    let mut text = "apiVersion: v1\nkind: Pod\na0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..40 {
        text += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    }
    assert_eq!(only(check(text)).code, Code::TooLarge);
    assert_eq!(only(check("a: &a [*a]")).code, Code::Syntax);
}

#[test]
fn aliases_of_a_long_text_count_by_its_length() {
    let (text, aliases) = ("x".repeat(1 << 20), "*a, 1, ".repeat(10_000));
    assert_eq!(
        only(check(format!("{HEAD}spec: {{a: &a {text}, b: [{aliases}]}}\n"))).code,
        Code::TooLarge
    );
}

#[test]
fn a_flood_of_warnings_does_not_hide_an_error() {
    let unknown: String = (0..5000).map(|index| format!("  k{index}: 1\n")).collect();
    let mut checker =
        Checker::new(PolicySettings::from_json(br#"{"unknownFields": "warn"}"#).unwrap());
    checker.add(
        "a",
        format!("{HEAD}spec:\n{unknown}  daemon: {{statusPollPeriodSeconds: 0}}\n").as_bytes(),
    );
    let report = checker.finish();
    assert_eq!((report.valid, report.diagnostics.len()), (false, 1002));
    assert_eq!(report.diagnostics.last().unwrap().code, Code::OutOfRange);
}
