//! `check` beside real kubectl and a real API server, on seeded scalars.

use std::collections::HashMap;

use bootc_config::{PolicySettings, check};
use bootc_config_testkit::{Cluster, Crd, Run};
use fastrand::Rng;
use serde_json::json;

use crate::{HEAD, with_period};

fn scalar(rng: &mut Rng) -> String {
    let pick = |rng: &mut Rng, words: &'static str| {
        *rng.choice(&words.split(' ').collect::<Vec<_>>()).unwrap()
    };
    let body = match rng.u8(..4) {
        0 => pick(rng, "y Y yes Yes YES yEs n N no NO on On oN off OFF true True TRUE tRUE false False null Null NULL nULL ~ .inf -.Inf .nan inf 2026-01-02 1:30 = <<").into(),
        _ => {
            let start = [pick(rng, "     + - _"), pick(rng, "      0 0 0x 0X 0o 0b 0b+ . 00")].concat();
            let digits: String = (0..rng.usize(1..5)).map(|_| pick(rng, "0 1 1 1 3 7 9 _ a")).collect();
            [&start, &digits, pick(rng, "        . .0 .5 e1 e+2 E-1 .0e3 _ s e400")].concat()
        }
    };
    let quote = pick(rng, "        ' \"");
    let tag = pick(rng, "                 !!int !!float !!str !!bool !!null !!binary ! !x &a");
    format!("{tag} {quote}{body}{quote}")
}

#[test]
fn check_accepts_nothing_that_the_cluster_refuses_and_reads_the_same_values() {
    let (cluster, folder, mut rng) =
        (Cluster::with(Crd::Ours), tempfile::tempdir().unwrap(), Rng::with_seed(4));
    let mut manifests = Vec::new();
    for index in 0..600 {
        let scalar = scalar(&mut rng);
        let text = match index % 6 {
            0 => format!("{HEAD}spec:\n  controller:\n    allowInsecureRegistry: {scalar}\n"),
            1 => format!("{HEAD}  labels:\n    a: {scalar}\nspec: {{}}\n"),
            2 => format!("{HEAD}  labels:\n    {}: a\nspec: {{}}\n", scalar.trim_start()),
            _ => with_period(&scalar),
        };
        let text = text.replace("name: cluster", &format!("name: c{index}"));
        std::fs::write(folder.path().join(format!("{index}.yaml")), &text).unwrap();
        manifests.push(text);
    }
    // No policy runs here, so the server stores every configuration that it accepts.
    cluster.kubectl("apply -f").arg(folder.path()).run().exits(1);
    let stored = cluster.configs();
    let theirs: HashMap<_, _> = stored
        .iter()
        .map(|it| (it["metadata"]["name"].as_str().unwrap(), it["spec"].clone()))
        .collect();
    assert!((100..500).contains(&theirs.len()), "kubectl accepted {}", theirs.len());

    for (index, text) in manifests.iter().enumerate() {
        let report = check(text, &PolicySettings::default());
        let ours = report.configs.first().filter(|_| report.valid).map(|config| json!(config.spec));
        assert_eq!(
            ours.as_ref(),
            theirs.get(&*format!("c{index}")),
            "{text}{:?}",
            report.diagnostics
        );
    }
}
