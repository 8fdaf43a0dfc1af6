//! What `--fix` would change.

use bootc_config::internal::check::{Rewrite, text_of};
use bootc_config::internal::text::escape;

pub fn unified(rewrites: &[Rewrite]) -> String {
    let diff = |rewrite: &Rewrite| {
        let name = escape(rewrite.name.trim_start_matches("./"), 1024);
        let (old, new) = (text_of(&rewrite.old), text_of(&rewrite.new));
        let diff = similar::TextDiff::from_lines(&old, &new);
        diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
    };
    let text: String = rewrites.iter().map(diff).collect();
    text.replace(|c: char| c.is_control() && !"\t\r\n".contains(c), "\u{fffd}")
}
