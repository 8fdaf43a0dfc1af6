//! What a reply from the API server, or from something in its place, stands for.

use std::time::Duration;

use bootc_config::internal::stored::{Config, config_in_list};
use bootc_config::internal::text::escape;
use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};

use crate::error::Error;

/// A whole reply, of any status.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Vec<u8>,
}

#[derive(serde::Deserialize)]
struct Status {
    message: String,
}

impl Reply {
    /// The `message` of the API server's Status, or else the body, made safe to print.
    pub fn message(&self) -> String {
        match serde_json::from_slice(&self.body) {
            // Room for a policy's whole denial.
            Ok(Status { message }) => escape(&message, 8192),
            _ if self.is_page() => "an HTML page, probably from a proxy".into(),
            _ => escape(String::from_utf8_lossy(&self.body).trim(), 200),
        }
    }

    /// The error that this reply to a LIST of configurations stands for.
    pub fn error(&self) -> Error {
        let (status, message) = (self.status.as_u16(), self.message());
        match status {
            429 | 500.. => Error::Unavailable { status, message },
            // A proxy's 403 or 404 says nothing about RBAC or the CRD.
            401 if !self.is_page() => Error::Unauthenticated,
            403 if !self.is_page() => Error::Forbidden { message },
            404 if !self.is_page() => Error::CrdMissing,
            _ => Error::Malformed { reason: format!("status {status}: {message}") },
        }
    }

    /// The configuration in this reply to a LIST, if there is one.
    pub fn config(&self) -> Result<Option<Config>, Error> {
        if self.status != StatusCode::OK || self.is_page() {
            return Err(self.error());
        }
        Ok(config_in_list(&self.body)?)
    }

    /// Whether the body is HTML, which no API server sends.
    pub fn is_page(&self) -> bool {
        self.body.trim_ascii_start().starts_with(b"<")
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        self.headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
    }
}
