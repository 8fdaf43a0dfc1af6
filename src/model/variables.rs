//! The kubelet's expansion of `$(NAME)` in a container's command line.

use std::collections::HashMap;

/// Bytes that may be put in place of references, in all. A variable can be made of earlier ones,
/// so a short list could ask for any amount.
const MAX_EXPANSION: usize = 1 << 20;

/// Expands `words`. A reference stays as it is where `env` gives no value for it.
pub(super) fn expand(words: &mut [String], env: &[(&str, Option<&str>)]) {
    let mut scope = Scope { positions: HashMap::new(), values: Vec::new(), room: MAX_EXPANSION };
    for (name, value) in env {
        let value = value.map_or_else(|| format!("$({name})"), |value| scope.expand(value));
        scope.positions.insert(name, scope.values.len());
        scope.values.push(value);
    }
    words.iter_mut().for_each(|word| *word = scope.expand(word));
}

struct Scope<'e> {
    positions: HashMap<&'e str, usize>,
    values: Vec<String>,
    room: usize,
}

impl Scope<'_> {
    fn expand(&mut self, mut text: &str) -> String {
        let find = |text: &str, wanted| text.bytes().position(|byte| byte == wanted);
        let mut expanded = String::new();
        while let Some(dollar) = find(text, b'$') {
            expanded += &text[..dollar];
            text = &text[dollar..];
            let (value, length) = match text.as_bytes().get(1) {
                Some(b'$') => ("$", 2),
                Some(b'(') => {
                    let Some(end) = find(text, b')') else { break };
                    let known = self.positions.get(&text[2..end]).map(|at| &*self.values[*at]);
                    let known = known.filter(|value| value.len() <= self.room);
                    self.room -= known.map_or(0, str::len);
                    (known.unwrap_or(&text[..=end]), end + 1)
                }
                _ => ("$", 1),
            };
            expanded += value;
            text = &text[length..];
        }
        expanded + text
    }
}
