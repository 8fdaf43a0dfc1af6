// Everything shown is set as text, never as markup.
import { check, resolve } from "bootc-config";

/** @typedef {import("bootc-config").Diagnostic} Diagnostic */
/** @typedef {import("bootc-config").Place} Place */

const SHOWN = 20;
/** Up to this length, a check is quicker than a key press. Beyond it, the check waits for a pause. */
const SHORT_TEXT = 4000;
const PAUSE_MS = 250;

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

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

const manifest = part("manifest", HTMLTextAreaElement);
const gutter = part("lines", HTMLElement);
const verdict = part("verdict", HTMLElement);
const lineHeight = parseFloat(getComputedStyle(manifest).lineHeight);
/** The text that the results are about. */
let checked = "";
let timer = 0;

/**
 * Columns count code points, and start after a byte-order mark. A text area counts UTF-16 units.
 * @param {number} line
 * @param {number} column
 * @returns {number}
 */
function offset(line, column) {
  const text = manifest.value;
  let at = text.startsWith("\ufeff") ? 1 : 0;
  for (let passed = 1; passed < line; passed++) at = text.indexOf("\n", at) + 1;
  for (let passed = 1; passed < column; passed++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return at;
}

/**
 * @param {Place} place
 * @returns {void}
 */
function select({ line, column, endLine, endColumn }) {
  manifest.focus({ preventScroll: true });
  manifest.setSelectionRange(offset(line, column), offset(endLine, endColumn));
  manifest.scrollTop = lineHeight * (line - 0.5) - manifest.clientHeight / 2;
  const columnWidth = part("ruler", HTMLElement).getBoundingClientRect().width;
  manifest.scrollLeft = columnWidth * column - manifest.clientWidth / 2;
  part("editor", HTMLElement).scrollIntoView({ block: "nearest" });
}

/**
 * A button that acts only while the results are those of the text in the box.
 * @param {string} label
 * @param {() => void} action
 * @returns {HTMLElement}
 */
function button(label, action) {
  const made = element("button", label);
  made.addEventListener("click", () => (manifest.value === checked ? action() : update()));
  return made;
}

/**
 * @param {Place} place
 * @returns {HTMLElement}
 */
function jump(place) {
  return button(`Line ${place.line}, column ${place.column}`, () => select(place));
}

/**
 * @param {Place} place
 * @param {string} replacement
 * @returns {HTMLElement}
 */
function fixButton(place, replacement) {
  const made = button(`Change to ${replacement}`, () => {
    select(place);
    // Unlike setRangeText, this can be undone.
    document.execCommand("insertText", false, replacement);
    update();
  });
  made.className = "fix";
  return made;
}

/**
 * @param {Diagnostic} diagnostic
 * @returns {HTMLElement}
 */
function item(diagnostic) {
  const { severity, code, path, message, replacement, related, template } = diagnostic;
  const { line = 1, column = 1, endLine = line, endColumn = column } = diagnostic;
  const place = { line, column, endLine, endColumn };
  // The usual advice names flags of the command line.
  const help = code === "multiple-configs" ? "merge them into one, or paste one cluster at a time" : diagnostic.help;
  const made = element("li", jump(place), ` ${severity}: ${code}`);
  made.append(path ? element("p", element("code", path), `: ${message}`) : element("p", message));
  if (related) made.append(element("p", "The first: ", jump(related)));
  if (template) made.append(element("p", "Rendered from ", element("code", template)));
  if (help) made.append(element("p", element("strong", "Fix: "), help));
  if (replacement !== undefined) made.append(fixButton(place, replacement));
  made.className = severity;
  return made;
}

/**
 * @param {import("bootc-config").Report} report
 * @returns {string}
 */
function headline({ valid, configs, diagnostics }) {
  if (valid) return configs.length ? "Valid" : "No BootcOperatorConfig here, so the defaults apply";
  // A check stops at 1,000 errors, and adds one to say so.
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  return `Invalid: ${errors > 1000 ? "more than 1,000 errors" : count(errors, "error")}`;
}

/**
 * @param {import("bootc-config").Report} report
 * @returns {string}
 */
function remarks({ diagnostics, summary: { skippedObjects, skippedKinds, skippedCel } }) {
  return [
    diagnostics.length > SHOWN && `The first ${SHOWN} are shown.`,
    skippedObjects > 0 && `Skipped ${count(skippedObjects, "object")} of other kinds: ${skippedKinds.join(", ")}.`,
    skippedCel && "The CRD's CEL rules were not run.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** @returns {void} */
function update() {
  clearTimeout(timer);
  checked = manifest.value;
  const report = check(checked);
  const isEmpty = report.diagnostics.some(({ code }) => code === "no-input");
  verdict.className = isEmpty ? "" : report.valid ? "valid" : "error";
  verdict.textContent = isEmpty ? "Paste a manifest to check it" : headline(report);
  part("remarks", HTMLElement).textContent = remarks(report);
  part("diagnostics", HTMLElement).replaceChildren(...report.diagnostics.slice(0, isEmpty ? 0 : SHOWN).map(item));

  const rows = Object.entries(report.valid ? resolve(checked).settings : {}).map(([name, { value, source }]) =>
    element("tr", element("td", element("code", name)), element("td", String(value)), element("td", source)),
  );
  part("settings", HTMLElement).replaceChildren(...rows);
  part("effective", HTMLElement).hidden = rows.length === 0;
}

/**
 * Only the numbers in view, since thousands would slow every key press.
 * @returns {void}
 */
function number() {
  const first = Math.floor(manifest.scrollTop / lineHeight);
  const last = Math.min(manifest.value.split("\n").length, first + Math.ceil(manifest.clientHeight / lineHeight) + 1);
  gutter.textContent = Array.from({ length: last - first }, (_, index) => first + index + 1).join("\n");
  gutter.style.translate = `0 ${first * lineHeight - manifest.scrollTop}px`;
}

manifest.addEventListener("input", () => {
  number();
  clearTimeout(timer);
  if (manifest.value.length <= SHORT_TEXT) update();
  else timer = window.setTimeout(update, PAUSE_MS);
});
manifest.addEventListener("scroll", number);
number();
update();
