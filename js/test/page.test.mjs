// Drives the built page in Chromium, which CHROMIUM names if it is not on the PATH. SCREENSHOTS names a folder for pictures.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { env } from "node:process";
import { after, test } from "node:test";

import { chromium } from "playwright-core";
import { preview } from "vite";

import { fixture, native } from "./support.mjs";

const executablePath = env.CHROMIUM ?? env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
after(() => browser.close());

/** Opens the page, with or without the headers that allow threads. It may request nothing from elsewhere. */
async function open(context, { isIsolated, width }) {
  const server = await preview({ root: "page", logLevel: "silent", preview: { host: "127.0.0.1", port: 0 }, ...(!isIsolated && { configFile: false }) });
  const [address] = server.resolvedUrls.local;
  const page = await browser.newPage({ viewport: { width, height: 900 } });
  page.setDefaultTimeout(120_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  page.on("request", (request) => request.url().includes(address) || request.url().startsWith("data:") || problems.push(request.url()));
  context.after(async () => {
    await page.close();
    await server.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(address);
  assert.equal(await page.evaluate("crossOriginIsolated"), isIsolated);
  return page;
}

async function drop(page, files) {
  const contents = Object.entries(files).map(([name, bytes]) => [name, [...bytes]]);
  const dataTransfer = await page.evaluateHandle((all) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of all) transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
  }, contents);
  await page.dispatchEvent("#drop", "drop", { dataTransfer });
}

async function saved(page, picture) {
  await page.waitForSelector("#result");
  await page.waitForSelector("#running", { state: "hidden" });
  assert.equal(await page.textContent("#error"), "");
  if (env.SCREENSHOTS) await page.screenshot({ path: join(env.SCREENSHOTS, `${picture}.png`), fullPage: true });
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  return readFileSync(await download.path());
}

const read = (name) => readFileSync(fixture(name));

test("a dropped GLB is saved as the command that the page shows writes it", async (context) => {
  const page = await open(context, { isIsolated: true, width: 1100 });
  await page.selectOption("#viewer", "model-viewer");
  await drop(page, { "fish.glb": read("clownfish.glb") });
  const bytes = await saved(page, "desktop");
  const [start, flags] = (await page.textContent("#command")).split(".min.glb ");
  assert.equal(start, "gltfpack-rs -i fish.glb -o fish");
  assert.ok(bytes.equals(native(fixture("clownfish.glb"), ...flags.split(" "))));
});

test("a .gltf finds its files on a phone without threads, and its name stays text", async (context) => {
  const page = await open(context, { isIsolated: false, width: 360 });
  await page.selectOption("#quality", "");
  await drop(page, { "<img src=x> it's.gltf": read("scene.gltf"), "scene.bin": read("scene.bin") });
  assert.ok((await saved(page, "phone")).equals(native(fixture("scene.gltf"))));
  assert.match(await page.textContent("#command"), /^gltfpack-rs -i '<img src=x> it'\\''s.gltf'/);
  assert.deepEqual(await page.evaluate("[document.images.length, document.documentElement.scrollWidth]"), [0, 360]);
});

test("a run can be cancelled, and a broken file gets the message of the command", async (context) => {
  const page = await open(context, { isIsolated: true, width: 1100 });
  await drop(page, { "fish.glb": read("clownfish.glb") });
  await page.click("#cancel");
  await page.waitForSelector("#running", { state: "hidden" });
  assert.deepEqual([await page.isVisible("#result"), await page.isVisible("#error")], [false, false]);

  await drop(page, { "scene.bin": read("scene.bin") });
  const message = await (await page.waitForSelector("#error")).textContent();
  assert.match(message, /^scene.bin: /);
  assert.throws(() => native(fixture("scene.bin")), ({ stderr }) => String(stderr).trim().endsWith(message));
});
