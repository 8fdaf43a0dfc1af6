use crate::*;

#[test]
fn an_unreadable_request_gets_a_short_denial_with_no_echo() {
    let good = json!({"request": create("SECRET", json!({}))}).to_string();
    let nested = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    for (payload, cause) in [
        (Vec::new(), "not valid JSON"),
        (b"SECRET".into(), "not valid JSON"),
        (b"\"\xff\"".into(), "invalid unicode"),
        (good[..good.len() - 3].into(), "not valid JSON"),
        (format!("{good} SECRET").into(), "text follows"),
        (b"[\"SECRET\"]".into(), "no valid request"),
        (good.replace("\"name\"", "\"labels\": {SECRET}, \"name\"").into(), "not valid JSON"),
        (
            good.replace("\"name\"", &format!("\"labels\": {{{}}}, \"name\"", "x".repeat(17_000)))
                .into(),
            "not valid JSON",
        ),
        (good.replace("\"CREATE\"", "\"SECRET\"").into(), "request.operation"),
        (good.replace("\"group\"", "\"x\"").into(), "request.kind"),
        (good.replace("\"object\"", "\"x\"").into(), "request.object"),
        (good.replace("{}", &nested).into(), "[too-large]"),
        (
            good.replace("\"name\"", &format!("\"labels\": {nested}, \"name\"")).into(),
            "[too-large]",
        ),
        (good.replace("{}", &format!("[{}0]", "0,".repeat(30 << 20))).into(), "[too-large]"),
        (good.replace("SECRET", &"SECRET".repeat(12 << 20)).into(), "[too-large]"),
    ] {
        let response =
            serde_json::from_slice(&POLICY.call("validate", &payload, no_host_call()).unwrap())
                .unwrap();
        let message = denied(response, &[cause]);
        assert!(message.len() < 200 && !message.contains("SECRET"), "{message}");
    }
}

#[test]
fn a_flood_of_faults_is_cut_at_4_kib_and_a_flood_of_warnings_keeps_the_restart() {
    let mut spec = poll(60);
    (0..50_000).for_each(|index| spec[format!("\u{e9}\n{index}")] = json!(1));
    let message = denied(judge(&create("a", spec.clone()), json!({}), empty_cluster()), &[" more"]);
    assert!(message.len() > 3500 && !message.contains('\n'));
    let said = warnings(judge(
        &create("a", spec.clone()),
        json!({"unknownFields": "warn"}),
        empty_cluster(),
    ));
    assert!(said.concat().len() <= 4096 && said[0].starts_with("[restart-required]"), "{said:?}");
    warnings(judge(&update(spec.clone(), spec), json!({}), no_host_call()));
}
