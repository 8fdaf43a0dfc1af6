//! A parsed JSON or YAML value. It borrows from its text, and keeps positions and repeated keys.

use std::borrow::Cow;
use std::collections::HashMap;

use std::rc::Rc;

use crate::report::{Code, Diagnostic, Span, quote};

#[derive(Clone)]
pub(crate) struct Node<'a> {
    pub(crate) data: Data<'a>,
    pub(crate) span: Span,
}

/// Collections are shared, so that an alias costs no copy.
#[derive(Clone)]
pub(crate) enum Data<'a> {
    Null,
    Bool(bool),
    /// `octal` marks a leading zero that changed the value, as in `0300`.
    Int {
        value: i64,
        octal: bool,
    },
    Float(f64),
    Text(Cow<'a, str>),
    List(Rc<[Node<'a>]>),
    Map(Rc<[Entry<'a>]>),
}

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub(crate) key: Cow<'a, str>,
    pub(crate) key_span: Span,
    pub(crate) value: Node<'a>,
}

impl<'a> Node<'a> {
    /// The entries of a map. Anything else has none.
    pub(crate) fn entries(&self) -> &[Entry<'a>] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The last entry for `key`, which is the one that Kubernetes keeps.
    pub(crate) fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    /// The value for `key`. A null counts as omitted.
    pub(crate) fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    pub(crate) fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// `metadata.name`, unless it is missing or empty.
    pub(crate) fn name(&self) -> Option<&str> {
        self.get("metadata")?.text_at("name").filter(|name| !name.is_empty())
    }

    pub(crate) fn index(&self) -> HashMap<&str, &Node<'a>> {
        self.entries().iter().map(|entry| (&*entry.key, &entry.value)).collect()
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn list(&self) -> Option<&[Node<'a>]> {
        match &self.data {
            Data::List(items) => Some(items),
            _ => None,
        }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match self.data {
            Data::Int { value, .. } => Some(value as f64),
            Data::Float(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    /// Whether both mean the same, whatever the order of keys and the spelling of numbers.
    pub(crate) fn same_as(&self, other: &Node<'_>) -> bool {
        match (&self.data, &other.data) {
            (Data::Null, Data::Null) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int { value: a, .. }, Data::Int { value: b, .. }) => a == b,
            (Data::Text(a), Data::Text(b)) => a == b,
            (Data::List(a), Data::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.same_as(b))
            }
            (Data::Map(a), Data::Map(b)) => {
                let theirs = other.index();
                a.len() == b.len()
                    && a.iter().all(|a| theirs.get(&*a.key).is_some_and(|b| a.value.same_as(b)))
            }
            _ => self.number().is_some() && self.number() == other.number(),
        }
    }

    /// Follows `keys` down through maps.
    pub(crate) fn at(&self, keys: &[&str]) -> Option<&Node<'a>> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The elements of the list at `key`. Anything else has none.
    pub(crate) fn list_at(&self, key: &str) -> &[Node<'a>] {
        self.get(key).and_then(Node::list).unwrap_or_default()
    }

    /// The first value, at any depth, for which `test` holds.
    #[cfg(feature = "manifest")]
    pub(crate) fn find(&self, test: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        let values = self.entries().iter().map(|entry| &entry.value);
        let mut children = self.list().unwrap_or_default().iter().chain(values);
        if test(self) { Some(self) } else { children.find_map(|child| child.find(test)) }
    }

    /// Whether `test` holds for a string at any depth.
    #[cfg(feature = "manifest")]
    pub(crate) fn has_text(&self, test: &dyn Fn(&str) -> bool) -> bool {
        self.find(&|node| node.text().is_some_and(test)).is_some()
    }

    /// A copy with `value` at `keys`. A key that has to be added takes the value's place.
    #[cfg(feature = "manifest")]
    pub(crate) fn with(&self, keys: &[&str], value: Self) -> Self {
        let Some((key, rest)) = keys.split_first() else { return value };
        let nothing = Self { data: Data::Null, span: value.span };
        let value = self.get(key).unwrap_or(&nothing).with(rest, value);
        let others = self.entries().iter().filter(|entry| entry.key != *key).cloned();
        let entry = Entry { key: String::from(*key).into(), key_span: nothing.span, value };
        Self { data: Data::Map(others.chain([entry]).collect()), span: self.span }
    }

    /// As kubectl would send it, with `3e2` as an integer.
    #[cfg(feature = "manifest")]
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match &self.data {
            Data::Null => serde_json::Value::Null,
            Data::Bool(value) => (*value).into(),
            Data::Int { value, .. } => (*value).into(),
            Data::Float(value) if value.trunc() == *value && value.abs() < 9e15 => {
                (*value as i64).into()
            }
            Data::Float(value) => (*value).into(),
            Data::Text(text) => (&**text).into(),
            Data::List(items) => items.iter().map(Node::to_json).collect(),
            Data::Map(entries) => {
                entries.iter().map(|entry| (&*entry.key, entry.value.to_json())).collect()
            }
        }
    }

    /// The value in a few safe words.
    pub(crate) fn describe(&self) -> String {
        match &self.data {
            Data::Null => "null".into(),
            Data::Bool(value) => value.to_string(),
            Data::Int { value, .. } => value.to_string(),
            // serde_json's float printer is in the policy already; the standard one would add 20 KB.
            Data::Float(value) => serde_json::Number::from_f64(*value)
                .map_or_else(|| "an infinite number".into(), |number| number.to_string()),
            Data::Text(text) => format!("the string {}", quote(text)),
            Data::List(_) => "a list".into(),
            Data::Map(_) => "an object".into(),
        }
    }

    pub(crate) fn wrong_type(&self, expected: &str) -> Diagnostic {
        let message = format!("expected {expected}, found {}", self.describe());
        Diagnostic::error(Code::WrongType, message).at(self.span)
    }
}
