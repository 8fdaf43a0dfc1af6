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
const list = part("diagnostics", HTMLElement);
const lineHeight = parseFloat(getComputedStyle(manifest).lineHeight);
/** The text that the results are about. */
let checked = "";
/** @type {Diagnostic[]} Its diagnostics, errors first. */
let found = [];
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
 * @param {Diagnostic} diagnostic
 * @returns {Place}
 */
function placeOf({ line = 1, column = 1, endLine = line, endColumn = column }) {
  return { line, column, endLine, endColumn };
}

/**
 * What is missing is reported at the object or the key around it. Were that selected, the next key
 * press would erase it, so only a faulty word is, and otherwise the cursor is placed.
 * @param {Diagnostic} diagnostic
 * @returns {Place}
 */
function target(diagnostic) {
  const place = placeOf(diagnostic);
  const { line, column, endLine, endColumn } = place;
  const isKey = manifest.value[offset(endLine, endColumn)] === ":";
  const isCollection = /[[{]/.test(manifest.value.charAt(offset(line, column)));
  const isAboutKey = ["unknown-field", "duplicate-key"].includes(diagnostic.code);
  const isWord = line === endLine && diagnostic.code !== "required" && !isCollection && (isAboutKey || !isKey);
  return isWord ? place : { line, column, endLine: line, endColumn: column };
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
 * The same fault in the text as it is now, since typing may have moved it or mended it.
 * @param {Diagnostic} shown
 * @returns {Diagnostic | undefined}
 */
function current(shown) {
  if (manifest.value === checked) return shown;
  const alike = () =>
    found.filter(({ code, path, replacement }) => code === shown.code && path === shown.path && replacement === shown.replacement);
  const before = alike();
  update();
  const after = alike();
  return after.length === before.length ? after[before.indexOf(shown)] : undefined;
}

/**
 * @param {string} label
 * @param {Diagnostic} shown
 * @param {(diagnostic: Diagnostic) => void} action
 * @returns {HTMLElement}
 */
function button(label, shown, action) {
  const made = element("button", label);
  made.addEventListener("click", () => {
    const diagnostic = current(shown);
    if (diagnostic) action(diagnostic);
  });
  return made;
}

/**
 * @param {Place} place
 * @returns {string}
 */
function position({ line, column }) {
  return `Line ${line}, column ${column}`;
}

/**
 * @param {Diagnostic} shown
 * @param {string} replacement
 * @returns {HTMLElement}
 */
function fixButton(shown, replacement) {
  const made = button(`Change to ${replacement}`, shown, (diagnostic) => {
    select(placeOf(diagnostic));
    // Unlike setRangeText, this can be undone.
    document.execCommand("insertText", false, replacement);
    update();
  });
  made.className = "fix";
  return made;
}

/**
 * @param {Diagnostic} diagnostic
 * @returns {string | null}
 */
function advice({ code, help, replacement }) {
  // The usual advice names flags of the command line.
  if (code === "multiple-configs") return "merge them into one, or paste one cluster at a time";
  // A key can have several likely fixes, and the one beside the button must be the button's.
  if (code === "unknown-field" && replacement !== undefined) return `write ${replacement}`;
  return help;
}

/**
 * @param {Diagnostic} diagnostic
 * @returns {HTMLElement}
 */
function item(diagnostic) {
  const { severity, code, path, message, replacement, related, template } = diagnostic;
  const help = advice(diagnostic);
  const jump = button(position(placeOf(diagnostic)), diagnostic, (now) => select(target(now)));
  const made = element("li", jump, ` ${severity}: ${code}`);
  made.append(path ? element("p", element("code", path), `: ${message}`) : element("p", message));
  if (related) {
    const first = button(position(related), diagnostic, (now) => select(target({ ...now, ...now.related })));
    made.append(element("p", "The first: ", first));
  }
  if (template) made.append(element("p", "Rendered from ", element("code", template)));
  if (help) made.append(element("p", element("strong", "Fix: "), help));
  if (replacement !== undefined) made.append(fixButton(diagnostic, replacement));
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
  found = ["error", "warning"].flatMap((wanted) => report.diagnostics.filter(({ severity }) => severity === wanted));
  list.replaceChildren(...found.slice(0, isEmpty ? 0 : SHOWN).map(item));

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

/** @returns {void} */
function updateAfterPause() {
  clearTimeout(timer);
  if (manifest.value !== checked) timer = window.setTimeout(update, PAUSE_MS);
}

manifest.addEventListener("input", () => {
  number();
  if (manifest.value.length <= SHORT_TEXT) update();
  else updateAfterPause();
});
// A button that is replaced while it is pressed gets no click.
list.addEventListener("pointerdown", () => clearTimeout(timer));
for (const release of ["pointerup", "pointercancel"]) document.addEventListener(release, updateAfterPause);
// A fix brings something else under the pointer, which the rest of a double click must not reach.
let hasJustFixed = false;
for (const type of /** @type {const} */ (["mousedown", "click"])) {
  const guard = (/** @type {MouseEvent} */ event) => {
    if (event.detail < 2) hasJustFixed = event.target instanceof Element && event.target.matches(".fix");
    else if (hasJustFixed) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  document.addEventListener(type, guard, { capture: true });
}
manifest.addEventListener("scroll", number);
number();
update();
