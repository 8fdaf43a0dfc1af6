//! Completes wasm-pack's output: the entry points, the types, the manifest and the page.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::support::{VERSION, copy, read, read_text, write};

const WRITTEN: [&str; 4] = ["index.js", "node.js", "index.d.ts", "generated.d.ts"];
const BUILT: [&str; 2] = ["bindings.js", "bindings_bg.wasm"];

pub fn package() -> Result<()> {
    for name in WRITTEN {
        copy(format!("crates/js/package/{name}"), format!("pkg/{name}"))?;
    }
    copy("LICENSE", "pkg/LICENSE")?;
    copy("docs/javascript.md", "pkg/README.md")?;
    // The order of `exports` matters, and serde_json sorts keys.
    let manifest = format!(
        r#"{{
  "name": "bootc-config",
  "version": "{VERSION}",
  "description": "Checks a BootcOperatorConfig manifest, in Node and in browsers",
  "license": "Apache-2.0",
  "type": "module",
  "types": "./index.d.ts",
  "exports": {{"types": "./index.d.ts", "node": "./node.js", "default": "./index.js"}},
  "files": {}
}}
"#,
        json!([&WRITTEN[..], &BUILT[..]].concat())
    );
    write("pkg/package.json", manifest)?;
    write("pkg/index.html", page()?)
}

/// A browser loads no module and no `.wasm` from a `file:` address, so all of it goes in the page.
fn page() -> Result<String> {
    const MARK: &str = "<!-- import map -->";
    let inline =
        |kind: &str, bytes: &[u8]| format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes));
    let script = |bytes: &[u8]| inline("text/javascript", bytes);
    let wasm = inline("application/wasm", &read("pkg/bindings_bg.wasm")?);
    let entry = format!(
        "import init from 'bindings'; export * from 'bindings'; await init({{module_or_path: '{wasm}'}});"
    );
    let map = json!({"imports": {
        "bindings": script(&read("pkg/bindings.js")?),
        "bootc-config": script(entry.as_bytes()),
        "page": script(&read("crates/js/page/page.js")?),
    }});
    let page = read_text("crates/js/page/index.html")?;
    ensure!(page.contains(MARK), "the page has no {MARK}");
    Ok(page.replace(MARK, &format!("<script type=\"importmap\">{map}</script>")))
}
