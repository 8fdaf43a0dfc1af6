// The entry point for Node, whose fetch cannot read a file.
import { readFileSync } from "node:fs";
import { initSync } from "./bindings.js";

initSync({ module: readFileSync(new URL("./bindings_bg.wasm", import.meta.url)) });

export { check, resolve, schema } from "./bindings.js";
