import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

export const withPeriod = (value) =>
  `apiVersion: node.bootc.dev/v1alpha1\nkind: BootcOperatorConfig\nmetadata:\n  name: cluster\nspec:\n  daemon:\n    statusPollPeriodSeconds: ${value}\n`;

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export async function openBrowser(test) {
  const folders = [...process.env.PATH.split(delimiter), join(root, ".tools/bin")];
  const executablePath = folders.map((folder) => join(folder, "chromium")).find(isProgram);
  if (!executablePath) throw new Error("chromium is not on PATH; `make tools` installs it");
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath, args });
  test.after(() => browser.close());
  return browser.newPage();
}
