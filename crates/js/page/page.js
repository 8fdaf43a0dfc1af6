// Everything shown is set as text, never as markup.
import { check, resolve } from "bootc-config";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function part(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const manifest = part("manifest", HTMLTextAreaElement);
const gutter = part("lines", HTMLElement);
const verdict = part("verdict", HTMLElement);

/**
 * @param {number} line
 * @returns {void}
 */
function select(line) {
  const lines = manifest.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  manifest.focus();
  manifest.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  manifest.scrollTop = (manifest.scrollHeight * (line - 1)) / lines.length - manifest.clientHeight / 2;
}

/**
 * @param {import("bootc-config").Diagnostic} diagnostic
 * @returns {HTMLElement}
 */
function item({ severity, code, path, message, help, line = 1, column = 1 }) {
  const place = element("button", `Line ${line}, column ${column}`);
  place.addEventListener("click", () => select(line));
  const made = element("li", place, ` ${severity}: ${code}`);
  made.append(path ? element("p", element("code", path), `: ${message}`) : element("p", message));
  if (help) made.append(element("p", element("strong", "Fix: "), help));
  made.className = severity;
  return made;
}

/** @returns {void} */
function update() {
  const text = manifest.value;
  const { valid, configs, diagnostics } = check(text);
  gutter.textContent = text.split("\n").map((_, index) => index + 1).join("\n");
  verdict.className = valid ? "valid" : "error";
  verdict.textContent = !valid ? "Invalid" : configs.length ? "Valid" : "Valid: no configuration, so the defaults apply";
  part("diagnostics", HTMLElement).replaceChildren(...diagnostics.map(item));

  const rows = Object.entries(valid ? resolve(text).settings : {}).map(([name, { value, source }]) =>
    element("tr", element("td", element("code", name)), element("td", String(value)), element("td", source)),
  );
  part("settings", HTMLElement).replaceChildren(...rows);
  part("effective", HTMLElement).hidden = !valid;
}

manifest.addEventListener("input", update);
manifest.addEventListener("scroll", () => (gutter.scrollTop = manifest.scrollTop));
update();
