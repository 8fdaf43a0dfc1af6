import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { openBrowser, root, withPeriod } from "./support.js";

test("the page, from a file", async (t) => {
  const page = await openBrowser(t);
  const address = pathToFileURL(join(root, "pkg/index.html")).href;
  const surprises = [];
  page.on("request", (request) => request.url() === address || request.url().startsWith("data:") || surprises.push(request.url()));
  page.on("pageerror", (error) => surprises.push(error));
  page.on("console", (message) => surprises.push(message.text()));
  await page.goto(address);
  await page.waitForSelector("#verdict.valid");

  const results = async (text) => {
    await page.fill("#manifest", text);
    return page.innerText("section:last-child");
  };
  const selected = () => page.$eval("#manifest", (area) => area.value.slice(area.selectionStart, area.selectionEnd));
  const screenshot = (name) => page.screenshot({ path: join(root, `target/page-${name}.png`) });

  await t.test("shows the effective settings", async () => {
    const shown = await results(withPeriod("0300"));
    assert.match(shown, /daemon.statusPollPeriodSeconds\s+192\s+resource/);
    assert.match(shown, /controller.tagResolutionPeriodSeconds\s+300\s+default/);
    await screenshot("valid");
  });

  await t.test("keeps pasted text as text", async () => {
    const shown = await results(`${withPeriod("5m")}    <img src=x onerror=alert(1)>: 1\n`);
    assert.match(shown, /^Invalid: 2 errors.*Line 7, column 30.*Fix: write 300.*Line 8, column 5.*spec.daemon.<img src=x onerror=alert\(1\)>/s);
    assert.deepEqual([await page.isVisible("#effective"), await page.locator("img").count()], [false, 0]);
    await screenshot("invalid");
  });

  await t.test("selects just the faulty value, so that typing the fix keeps the key", async () => {
    const text = withPeriod(1).replace(/ {2}daemon:.*/s, '  daemon: {"\u{1f600}": 1, statusPollPeriodSeconds: 5m}\n');
    await results(text);
    await page.click("#diagnostics li:last-child button");
    assert.equal(await selected(), "5m");
    await page.keyboard.type("300");
    assert.equal(await page.inputValue("#manifest"), text.replace("5m", "300"));
  });

  await t.test("applies each certain fix, which can be undone", async () => {
    await results(withPeriod("5m").replace("daemon", "deamon"));
    await page.click(".fix");
    await page.click(".fix");
    assert.deepEqual([await page.inputValue("#manifest"), await page.innerText("#verdict")], [withPeriod(300), "Valid"]);
    await page.keyboard.press("Control+z");
    assert.equal(await page.inputValue("#manifest"), withPeriod("5m"));
    await results(withPeriod("1.5"));
    assert.equal(await page.locator(".fix").count(), 0);
  });

  await t.test("places the cursor for what is missing, so that the next key erases nothing", async () => {
    const json = '{"kind": "BootcOperatorConfig", "metadata": {"name": "a"}, "spec": {}}';
    for (const text of [withPeriod(1).replace(/^.*\n/, ""), json, withPeriod(1).replace("  name: cluster", "  labels: {}")]) {
      assert.match(await results(text), /required/);
      await page.click("#diagnostics button");
      await page.keyboard.type("@");
      assert.equal((await page.inputValue("#manifest")).replace("@", ""), text);
    }
  });

  await t.test("advises what its button does", async () => {
    const shown = await results(withPeriod(1).replace("daemon", "\uff44aemon"));
    assert.match(shown, /Fix: write daemon\s+Change to daemon/);
  });

  await t.test("makes one change for a double click", async () => {
    const text = `${withPeriod("5m")}  controller:\n    tagResolutionPeriodSeconds: 6m\n`;
    await results(text);
    await page.dblclick(".fix");
    assert.equal(await page.inputValue("#manifest"), text.replace("5m", "300"));
    await page.keyboard.press("Control+z");
    assert.equal(await page.inputValue("#manifest"), text);
  });

  await t.test("keeps a click that comes just after typing in a long text, however slow it is", async () => {
    const text = `#\n${withPeriod("5m")}# ${"long ".repeat(1000)}\n`;
    for (const delay of [0, 600]) {
      await results("");
      await results(text);
      await page.hover(".fix");
      await page.$eval("#manifest", (area) => area.setSelectionRange(1, 1));
      await page.keyboard.press("Enter");
      await page.mouse.down();
      await page.waitForTimeout(delay);
      await page.mouse.up();
      assert.equal(await page.inputValue("#manifest"), text.replace("#", "#\n").replace("5m", "300"));
    }
  });

  await t.test("shows errors before warnings", async () => {
    const policy = "apiVersion: policies.kubewarden.io/v1\nkind: ClusterAdmissionPolicy\nmetadata: {name: bootc-config}\nspec: {settings: {unknownFields: warn}}\n---\n";
    const newer = Array.from({ length: 25 }, (_, index) => `    newer${index}: 1\n`).join("");
    const shown = await results(policy + withPeriod("5m").replace("    status", `${newer}    status`));
    assert.match(shown, /^Invalid: 1 error\s+The first 20 are shown.\s+Line 37, column 30 error/);
  });

  for (const [name, text, expected] of [
    ["shows both lines of two configurations", `${withPeriod(1)}---\n${withPeriod(2)}`, /Line 12, column 9.*The first: Line 4, column 9/s],
    ["asks for a manifest when the box is empty", " \n", /^Paste a manifest to check it\s*$/],
    ["says what it skipped", "apiVersion: v1\nkind: Service\n", /Skipped 1 object of other kinds: Service/],
    ["names a pasted command", `$ kubectl get bootcoperatorconfig cluster -o yaml\n${withPeriod(1)}`, /a shell command/],
    ["names a missing colon", withPeriod(1).replace("Seconds:", "Seconds"), /no colon/],
    ["names a template", withPeriod("{{ .Values.poll }}"), /render it first/],
  ]) {
    await t.test(name, async () => {
      const shown = await results(text);
      assert.match(shown, expected);
      assert.doesNotMatch(shown, /<input>|--each|bootc-config check/);
    });
  }

  await t.test("counts thousands of faults, shows a few, and does not check between key presses", async () => {
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    // As a paste does. Playwright's fill types line by line.
    await page.$eval("#manifest", (area, text) => {
      area.value = text;
      area.focus();
      area.dispatchEvent(new Event("input"));
    }, withPeriod(1) + Array.from({ length: 5000 }, (_, index) => `    key${index}: 1\n`).join(""));
    await page.clock.runFor(1000);
    assert.match(await page.innerText("section:last-child"), /^Invalid: more than 1,000 errors\s+The first 20 are shown/);
    assert.equal(await page.locator("#diagnostics li").count(), 20);
    const first = await page.$("#diagnostics li");
    for (const key of "typed") {
      await page.keyboard.type(key);
      await page.clock.runFor(100);
    }
    assert.equal(await first.evaluate((item) => item.isConnected), true);
    await page.clock.runFor(1000);
    assert.equal(await first.evaluate((item) => item.isConnected), false);
    await page.clock.resume();
  });

  await t.test("fits 360 px, with the verdict in view, and a jump shows its line", async () => {
    await page.setViewportSize({ width: 360, height: 640 });
    const faults = Array.from({ length: 10 }, (_, index) => `    ${"k".repeat(60)}${index}: 1\n`).join("");
    for (const text of [withPeriod(2147483647), `apiVersion: v1\nkind: ${"K".repeat(60)}\n`, withPeriod(1).replace("Seconds", "Second"), `${"# note\n".repeat(80)}${withPeriod(60)}${faults}${"# note\n".repeat(80)}`]) {
      await results(text);
      await page.evaluate(() => scrollTo(0, 0));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      const { y, height } = await page.locator("#verdict").boundingBox();
      assert.ok(y + height <= 640);
    }
    await screenshot("narrow");
    await page.click("#diagnostics li:last-child button");
    const { top, inArea } = await page.$eval("#manifest", (area) => ({ top: area.getBoundingClientRect().top, inArea: (96 * 21 - area.scrollTop) / area.clientHeight }));
    assert.ok(top >= -1 && top < 320 && inArea > 0 && inArea < 0.9, `${top} ${inArea}`);
  });

  assert.deepEqual(surprises, []);
});
