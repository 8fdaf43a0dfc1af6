// The package as a user gets it: packed, then installed into an empty folder.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { openBrowser, root, withPeriod } from "./support.js";

const cwd = mkdtempSync(join(tmpdir(), "bootc-config-"));
after(() => rmSync(cwd, { recursive: true }));
const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });
writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
run("npm", "install", "--offline", "--no-audit", `./${run("npm", "pack", "--silent", join(root, "pkg")).trim()}`);
writeFileSync(join(cwd, "again.js"), 'export * from "bootc-config";');
const { check, resolve, schema } = await import(pathToFileURL(join(cwd, "again.js")));

test("the manual's example prints what its comments say", () => {
  const example = readFileSync(join(root, "docs/javascript.md"), "utf8").match(/```js\n([^`]|`(?!``))*/)[0].slice(6);
  const expected = [...example.matchAll(/; \/\/ (.*)/g)].map((match) => `${match[1]}\n`);
  assert.ok(expected.length > 0);
  assert.equal(run("node", "--input-type=module", "-e", example), expected.join(""));
});

test("settings are an object or a file's text, and bad ones never pass", () => {
  for (const settings of [{ requiredName: "main" }, "requiredName: main"]) {
    assert.equal(check(withPeriod(60), settings).diagnostics[0].code, "required-name");
  }
  assert.equal(check(withPeriod(60), null).valid, true);
  const { valid, diagnostics } = check(withPeriod(60), { requiredNmae: "main" });
  assert.deepEqual([valid, diagnostics[0].help], [false, "write requiredName"]);
});

test("a workload's flags are judged, and resolved", () => {
  const labels = { "app.kubernetes.io/name": "bootc-operator", "app.kubernetes.io/component": "daemon" };
  const containers = [{ name: "daemon", args: ["--bootc-poll-interval=5s"] }];
  const text = JSON.stringify({ apiVersion: "apps/v1", kind: "DaemonSet", spec: { template: { metadata: { labels }, spec: { containers } } } });
  const { diagnostics } = check(text, { statusPollPeriodSeconds: { min: 30 }, tagResolutionPeriodSeconds: { max: 60 } });
  assert.deepEqual(diagnostics.map(({ code, line }) => [code, line]), [["out-of-range", 1], ["out-of-range", undefined]]);
  assert.deepEqual(resolve(text).settings["daemon.statusPollPeriodSeconds"], { value: 5, source: "flag" });
});

test("resolve never turns an error into defaults", () => {
  for (const result of [resolve(withPeriod(0)), resolve("", ["--allow-insecure-registry", "false"])]) {
    assert.deepEqual([result.settings, result.diagnostics[0].severity], [{}, "error"]);
  }
});

test("schema is the committed schema", () => {
  assert.deepEqual(schema(), JSON.parse(readFileSync(join(root, "schemas/bootcoperatorconfig.schema.json"))));
});

test("a wrong argument throws, input beyond a limit is refused, and the module lives on", () => {
  for (const call of [() => check(), () => check(Buffer.from("")), () => check("", () => {}), () => resolve("", "-x"), () => resolve("", [1])]) {
    assert.throws(call, TypeError);
  }
  for (const text of ["[".repeat(1e5), '{"a":'.repeat(1e5), "- ".repeat(1e5), "#".repeat(2 ** 26 + 1)]) {
    assert.equal(check(text).diagnostics[0].code, "too-large");
  }
  assert.equal(check(withPeriod(60)).valid, true);
});

test("the types accept right use and refuse wrong use", () => {
  writeFileSync(
    join(cwd, "use.ts"),
    `import { check, resolve, schema, type Diagnostic } from "bootc-config";
     const report = check("", { statusPollPeriodSeconds: { min: 1 }, unknownFields: "warn" });
     export const seconds: number = report.configs[0].spec.daemon.statusPollPeriodSeconds;
     export const found: Diagnostic[] = report.diagnostics;
     export const on: boolean | undefined = resolve("", ["-x"]).settings["controller.allowInsecureRegistry"]?.value;
     export const title: unknown = schema().title;
     // @ts-expect-error
     check("", { requiredNmae: "a" });
     // @ts-expect-error
     found[0].code === "no-such-code";`,
  );
  const tsc = join(root, "crates/js/node_modules/typescript/bin/tsc");
  const options = ["--strict", "--noEmit", "--lib", "es2022", "--module", "nodenext", "use.ts"];
  const { status, stdout } = spawnSync("node", [tsc, ...options], { cwd, encoding: "utf8" });
  assert.deepEqual([status, stdout], [0, ""]);
});

test("a browser needs only the import", async (t) => {
  const files = new Map([["/", ["text/html", ""]]]);
  for (const name of ["index.js", "bindings.js", "bindings_bg.wasm"]) {
    const type = name.endsWith(".js") ? "text/javascript" : "application/wasm";
    files.set(`/${name}`, [type, readFileSync(join(cwd, "node_modules/bootc-config", name))]);
  }
  const server = createServer((request, reply) => {
    const [type, body] = files.get(request.url) ?? files.get("/");
    reply.setHeader("Content-Type", type).end(body);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const page = await openBrowser(t);
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const text = withPeriod("5m");
  assert.deepEqual(await page.evaluate(async (text) => (await import("/index.js")).check(text), text), check(text));
});
