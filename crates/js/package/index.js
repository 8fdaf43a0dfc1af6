// The entry point for browsers and bundlers. The module is ready once the import is.
import init from "./bindings.js";

await init();

export { check, resolve, schema } from "./bindings.js";
