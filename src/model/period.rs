//! A period: a positive whole number of seconds.

use std::fmt;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::Serialize;

use crate::document::Node;
use crate::report::{Code, Diagnostic};
use crate::syntax::duration;
use crate::syntax::duration::NANOS_PER_SECOND;

/// A whole number of seconds that fits the API's `int32`; never zero.
///
/// ```
/// use bootc_config::{PolicySettings, check};
///
/// let manifest = "
/// apiVersion: node.bootc.dev/v1alpha1
/// kind: BootcOperatorConfig
/// metadata: {name: cluster}
/// spec: {daemon: {statusPollPeriodSeconds: 60}}
/// ";
/// let report = check(manifest, &PolicySettings::default());
/// let spec = &report.configs[0].spec;
/// assert_eq!(spec.daemon.status_poll_period_seconds.seconds(), 60);
/// assert_eq!(spec.controller.tag_resolution_period_seconds.seconds(), 300);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Period(NonZeroU32);

impl Period {
    pub(crate) const MIN: Self = Self(NonZeroU32::MIN);
    pub(crate) const MAX: Self = Self::constant(i32::MAX as u32);

    /// The period of `seconds`, if that is from 1 to 2147483647.
    const fn new(seconds: u32) -> Option<Self> {
        match NonZeroU32::new(seconds) {
            Some(seconds) if seconds.get() <= i32::MAX as u32 => Some(Self(seconds)),
            _ => None,
        }
    }

    /// For constants, where a bad value fails the build.
    pub(crate) const fn constant(seconds: u32) -> Self {
        Self::new(seconds).expect("a period is from 1 to 2147483647")
    }

    /// The number of seconds. See [`Period`] for an example.
    pub const fn seconds(self) -> u32 {
        self.0.get()
    }

    pub(crate) fn read(node: &Node<'_>) -> Result<Self, Diagnostic> {
        let any = || format!("write a whole number of seconds from {} to {}", Self::MIN, Self::MAX);
        let wrong_type = |help: Option<String>| {
            node.wrong_type("a whole number of seconds").help(help.unwrap_or_else(any))
        };
        let Some(number) = node.number() else {
            let Some((text, period)) = node.text().and_then(|text| Some((text, meant_by(text)?)))
            else {
                return Err(wrong_type(None));
            };
            let help = match text.trim_ascii().parse::<f64>() {
                _ if period.to_string() == text => "remove the quotes".into(),
                Ok(_) => format!("write {period}, without quotes"),
                Err(_) => format!("write {period}"),
            };
            // Without its quotes, a number with a leading zero would have been octal.
            let is_certain = !matches!(text.trim_ascii().as_bytes(), [b'0', b'0'..=b'9', ..]);
            return Err(
                wrong_type(Some(help)).replace(is_certain.then(|| period.to_string()), false)
            );
        };
        if number.trunc() != number {
            let nearest = Self::exactly((number + 0.5).trunc());
            return Err(wrong_type(nearest.map(|period| format!("write {period}"))));
        }
        Self::exactly(number).ok_or_else(|| {
            let side = if number < 1.0 { "short" } else { "long" };
            let message = format!("{} is too {side} for a period", node.describe());
            Diagnostic::error(Code::OutOfRange, message).help(any()).at(node.span)
        })
    }

    pub(crate) fn exactly(number: f64) -> Option<Self> {
        Self::new(number as u32).filter(|period| f64::from(period.seconds()) == number)
    }
}

/// The period that a string evidently means.
fn meant_by(text: &str) -> Option<Period> {
    let trimmed = text.trim_ascii();
    if let Ok(number) = trimmed.parse() {
        return Period::exactly(number);
    }
    let seconds = match trimmed.strip_suffix('d') {
        Some(days) => days.parse::<f64>().ok()? * 86_400.0,
        None => {
            let nanos = u64::try_from(duration::parse(trimmed)?).ok()?;
            nanos.is_multiple_of(NANOS_PER_SECOND).then_some((nanos / NANOS_PER_SECOND) as f64)?
        }
    };
    Period::exactly(seconds)
}

impl From<Period> for Duration {
    fn from(period: Period) -> Self {
        Duration::from_secs(period.seconds().into())
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
