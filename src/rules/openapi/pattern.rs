//! A CRD's patterns. Each is compiled when a value first meets it, within one bound on memory.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{Compiler, Config, WhichCaptures};
use regex_syntax::hir::{Hir, HirKind};
use serde_json::Value as Json;

use super::effort::Effort;
use super::re2;
use crate::report::quote;

/// For the compiled patterns of one CRD.
const MAX_MEMORY: usize = 24 << 20;
/// What a byte of a pattern can take to parse: `\pL` is hundreds of ranges.
const MEMORY_PER_BYTE: usize = 2 << 10;

#[derive(Debug)]
pub(super) struct Patterns {
    /// Nothing stands for one that is beyond the bound.
    compiled: HashMap<String, OnceLock<Option<Pattern>>>,
    memory_left: Mutex<usize>,
}

#[derive(Debug)]
struct Pattern {
    engine: PikeVM,
    /// How many places in it a search can be at once.
    places: usize,
}

impl Patterns {
    /// Fails, with the cause, on a pattern that Go refuses.
    pub(super) fn of(schema: &Json) -> Result<Self, String> {
        let (mut compiled, mut schemas) = (HashMap::new(), vec![schema]);
        while let Some(schema) = schemas.pop() {
            if let Some(pattern) = schema["pattern"].as_str() {
                let is_parsed =
                    |it: String| regex_syntax::ast::parse::Parser::new().parse(&it).is_ok();
                let is_too_long = pattern.len() > MAX_MEMORY / MEMORY_PER_BYTE;
                if !is_too_long && !re2::translate(pattern).is_some_and(is_parsed) {
                    return Err(format!("Go would refuse the pattern {}", quote(pattern)));
                }
                compiled.insert(pattern.into(), OnceLock::new());
            }
            schemas.extend(schema["properties"].as_object().into_iter().flat_map(|it| it.values()));
            schemas.extend(
                ["items", "additionalProperties", "not"].iter().flat_map(|it| schema.get(it)),
            );
            schemas.extend(
                ["allOf", "anyOf", "oneOf"].iter().flat_map(|it| schema[it].as_array()).flatten(),
            );
        }
        Ok(Self { compiled, memory_left: MAX_MEMORY.into() })
    }

    /// Whether `pattern` matches somewhere in `text`. If that cannot be told, `effort` is stopped.
    pub(super) fn is_match(&self, pattern: &str, text: &str, effort: &Effort) -> Option<bool> {
        effort.spend(pattern.len()).then_some(())?;
        let compiled = self.compiled.get(pattern);
        let Some(Pattern { engine, places }) =
            compiled.and_then(|it| it.get_or_init(|| self.compile(pattern)).as_ref())
        else {
            effort.stop();
            return None;
        };
        let steps =
            places.saturating_mul(text.len()).saturating_add(engine.get_nfa().states().len());
        effort.spend(steps).then(|| engine.is_match(&mut engine.create_cache(), text))
    }

    fn compile(&self, pattern: &str) -> Option<Pattern> {
        // A failure keeps what it took, so that no number of them adds up to a long wait.
        let mut memory_left = self.memory_left.lock().ok()?;
        let left = std::mem::take(&mut *memory_left)
            .checked_sub(pattern.len().checked_mul(MEMORY_PER_BYTE)?)?;
        let syntax = regex_syntax::parse(&re2::translate(pattern)?).ok()?;
        let config =
            Config::new().nfa_size_limit(Some(left)).which_captures(WhichCaptures::Implicit);
        let nfa = Compiler::new().configure(config).build_from_hir(&syntax).ok()?;
        *memory_left = left.saturating_sub(nfa.memory_usage());
        Some(Pattern { engine: PikeVM::new_from_nfa(nfa).ok()?, places: places(&syntax) })
    }
}

fn places(syntax: &Hir) -> usize {
    let own = match syntax.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        _ => 1,
    };
    let times = match syntax.kind() {
        HirKind::Repetition(repeat) => repeat.max.unwrap_or(repeat.min).max(1) as usize,
        _ => 1,
    };
    syntax.kind().subs().iter().map(places).fold(own, usize::saturating_add).saturating_mul(times)
}
