//! The core's rules for JavaScript. `package/index.d.ts` declares their types.

#![cfg(target_arch = "wasm32")]

use bootc_config::internal::check::{Limits, Options, resolve_file};
use bootc_config::internal::files::UNNAMED_INPUT;
use bootc_config::internal::schema::resource_schema;
use bootc_config::{Checker, PolicySettings, Report, Resolved};
use js_sys::{Array, JSON, TypeError};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// What `bootc-config check --output json` prints for `text`.
#[wasm_bindgen]
pub fn check(text: &JsValue, settings: &JsValue) -> Result<JsValue, JsValue> {
    let text = string(text, "text must be a string")?;
    let limits = match settings.as_string() {
        Some(file) => Limits::from_file("<settings>", file.as_bytes()).map(Some),
        None if settings.is_undefined() || settings.is_null() => Ok(None),
        None => {
            let json = string(
                &JSON::stringify(settings)?.into(),
                "settings must be an object or a string",
            )?;
            PolicySettings::from_json(json.as_bytes()).map(|settings| Some(settings.into()))
        }
    };
    object(&limits.map_or_else(Report::failure, |limits| {
        let mut checker =
            Checker::with(Options { limits: Vec::from_iter(limits), ..Options::default() });
        checker.add(UNNAMED_INPUT, text.as_bytes());
        checker.finish()
    }))
}

/// What `bootc-config resolve --output json` prints for `text` as its file.
#[wasm_bindgen]
pub fn resolve(text: &JsValue, flags: &JsValue) -> Result<JsValue, JsValue> {
    const EXPECTED: &str = "flags must be an array of strings";
    let text = string(text, "text must be a string")?;
    let flags: Vec<_> = match flags.dyn_ref::<Array>() {
        Some(array) => {
            array.iter().map(|flag| string(&flag, EXPECTED)).collect::<Result<_, _>>()?
        }
        None if flags.is_undefined() || flags.is_null() => Vec::new(),
        None => return Err(TypeError::new(EXPECTED).into()),
    };
    match resolve_file(UNNAMED_INPUT, text.as_bytes(), &flags) {
        Ok(resolved) => object(&resolved),
        Err(faults) => object(&Resolved::failure(&faults)),
    }
}

/// The JSON Schema of a manifest.
#[wasm_bindgen]
pub fn schema() -> Result<JsValue, JsValue> {
    object(&resource_schema())
}

/// A `&str` parameter would turn any other value into a trap.
fn string(value: &JsValue, expected: &str) -> Result<String, JsValue> {
    value.as_string().ok_or_else(|| TypeError::new(expected).into())
}

/// By way of JSON, so that the result is exactly what the command line prints.
fn object(value: &impl Serialize) -> Result<JsValue, JsValue> {
    JSON::parse(&serde_json::to_string(value).map_err(JsError::from)?)
}
