import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { openBrowser, root, withPeriod } from "./support.js";

test("the page works from a file, makes no request and keeps pasted text as text", async (t) => {
  const page = await openBrowser(t);
  const address = pathToFileURL(join(root, "pkg/index.html")).href;
  const surprises = [];
  page.on("request", (request) => request.url() === address || request.url().startsWith("data:") || surprises.push(request.url()));
  page.on("pageerror", (error) => surprises.push(error));
  page.on("console", (message) => surprises.push(message.text()));
  await page.goto(address);
  await page.waitForSelector("#verdict.valid");

  await page.fill("#manifest", withPeriod("0300"));
  assert.match(await page.innerText("#effective"), /daemon.statusPollPeriodSeconds\s+192\s+resource/);
  assert.match(await page.innerText("#effective"), /controller.tagResolutionPeriodSeconds\s+300\s+default/);
  await page.screenshot({ path: join(root, "target/page-valid.png") });

  await page.fill("#manifest", `${withPeriod("5m")}    <img src=x onerror=alert(1)>: 1\n`);
  const [period, markup] = await page.locator("#diagnostics li").allInnerTexts();
  assert.match(period, /Line 7, column 30.*Fix: write 300/s);
  assert.match(markup, /Line 8, column 5.*spec.daemon.<img src=x onerror=alert\(1\)>/s);
  assert.deepEqual([await page.innerText("#verdict"), await page.isVisible("#effective"), await page.locator("img").count()], ["Invalid", false, 0]);

  await page.click("#diagnostics button");
  const selected = await page.$eval("#manifest", (area) => area.value.slice(area.selectionStart, area.selectionEnd));
  assert.equal(selected, "    statusPollPeriodSeconds: 5m");
  await page.screenshot({ path: join(root, "target/page-invalid.png") });
  assert.deepEqual(surprises, []);
});
