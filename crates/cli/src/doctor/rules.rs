//! What an admission policy's rules match.

use bootc_config::internal::resource::{GROUP, PLURAL, VERSION};

/// The operations on configurations that none of a policy's rules matches. Each rule is its
/// `apiGroups`, `apiVersions`, `resources` and `operations`.
pub fn unmatched<'a>(
    rules: impl Iterator<Item = [&'a Option<Vec<String>>; 4]> + Clone,
) -> Vec<&'static str> {
    let matches = |rule: [&Option<Vec<String>>; 4], operation| {
        let has = |(list, wanted): (&Option<Vec<String>>, &str)| {
            list.iter().flatten().any(|it| it == wanted || it == "*" || it == "*/*")
        };
        rule.into_iter().zip([GROUP, VERSION, PLURAL, operation]).all(has)
    };
    ["CREATE", "UPDATE"]
        .into_iter()
        .filter(|operation| !rules.clone().any(|rule| matches(rule, operation)))
        .collect()
}
