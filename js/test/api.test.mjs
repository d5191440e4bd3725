// No package with a native program is installed here, so all of this runs the WebAssembly build.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { execPath } from "node:process";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { build } from "vite";

import { compare, inspect, pack } from "../dist/node.js";
import gltfpack from "../dist/vite.js";
import { fixture, native, scratchFolder } from "./support.mjs";

const FISH = fixture("clownfish.glb");

const command = (cwd, ...words) => spawnSync(execPath, [resolve("dist/bin.js"), ...words], { cwd, maxBuffer: 1 << 28 });

for (const flags of [
  "-cc -tc",
  "-tu -si 0.3 --cluster-lod",
  "-tw --draco",
  "--jpeg --bake --bake-size 64 --triangle-budget 200",
  "--target-psnr 36 --screen-size 128",
]) {
  test(`the command writes the native bytes with ${flags}`, () => {
    const { stdout, stderr } = command(fixture(""), "-q", "-i", "clownfish.glb", "-o", "-", ...flags.split(" "));
    assert.ok(stdout.equals(native(FISH, ...flags.split(" "))), String(stderr));
  });
}

test("the command converts a folder, and has the exit codes of the program", () => {
  const folder = scratchFolder();
  assert.equal(command(folder, "-i", fixture(""), "-o", "out/", "--no-cache", "--report", "report.json").status, 0);
  assert.ok(readFileSync(join(folder, "out/scene.glb")).equals(native(fixture("scene.gltf"))));
  assert.deepEqual([command(folder, "-i", "none.glb", "-o", "a.glb").status, command(folder, "--none").status], [1, 2]);
});

test("pack takes a path or files in memory, and reports its progress", async () => {
  const stages = new Set();
  const files = { "a/scene.gltf": readFileSync(fixture("scene.gltf")), "a/SCENE.bin": readFileSync(fixture("scene.bin")) };
  for (const model of [fixture("scene.gltf"), { main: "./a/scene.gltf", files }]) {
    const { bytes, report } = await pack(model, { simplify: 0.5 }, { threads: 1, onProgress: ({ stage }) => stages.add(stage) });
    assert.ok(native(fixture("scene.gltf"), "-si", "0.5").equals(bytes));
    assert.ok(report.output.triangles < report.input.triangles && report.output.drawCalls > 0);
  }
  assert.ok(stages.has("simplifying"));
});

test("an output may have several files, and may come from the cache", async () => {
  const settings = { output: "ring.gltf", cacheDir: scratchFolder() };
  const [first, second] = [await pack(fixture("scene.gltf"), {}, settings), await pack(fixture("scene.gltf"), {}, settings)];
  assert.ok(first.files.has("ring.bin") && Buffer.from(first.bytes).includes("ring.bin"));
  assert.deepEqual([first.isCached, second.isCached, second.files], [false, true, first.files]);
});

test("inspect and compare describe models", async () => {
  assert.ok((await inspect(readFileSync(FISH))).statistics.triangles > 100);
  assert.equal((await compare(FISH, native(FISH))).passed, true);
  assert.equal((await compare(FISH, native(FISH, "-si", "0.02", "-sa"))).passed, false);
});

test("an error has a kind, and a run can be aborted", async () => {
  await assert.rejects(pack(readFileSync(FISH).subarray(0, 999)), { name: "GltfpackError", kind: "BadInput", file: "model" });
  await assert.rejects(pack(FISH, { simplfy: 0.5 }), { kind: "InvalidOptions", message: /did you mean simplify/ });
  await assert.rejects(pack(FISH, {}, { onProgress: () => assert.fail("the caller's own") }), /the caller's own/);
  await assert.rejects(pack(pathToFileURL(FISH)), { kind: "InvalidOptions" });
  const controller = new AbortController();
  await assert.rejects(pack(FISH, { preset: "web" }, { signal: controller.signal, onProgress: () => controller.abort() }), { name: "AbortError" });
});

test("a Vite build bundles the optimized models, and leaves those in the public folder", async () => {
  const root = scratchFolder();
  mkdirSync(join(root, "public"));
  writeFileSync(join(root, "public/own.glb"), "as it is");
  writeFileSync(join(root, "index.html"), '<script type="module" src="./main.js"></script>');
  const imports = `import fish from ${JSON.stringify(`${FISH}?url&no-inline`)}; import own from "/own.glb?url";`;
  const scene = `new URL(${JSON.stringify(relative(root, fixture("scene.gltf")))}, import.meta.url)`;
  writeFileSync(join(root, "main.js"), `${imports} [fish, own, ${scene}].map(fetch);`);
  await build({ root, logLevel: "silent", plugins: [gltfpack({ simplify: 0.5 })] });
  for (const [stem, source] of Object.entries({ clownfish: FISH, scene: fixture("scene.gltf") })) {
    const asset = readdirSync(join(root, "dist/assets")).find((name) => name.startsWith(stem));
    assert.ok(readFileSync(join(root, "dist/assets", asset)).equals(native(source, "-si", "0.5")));
  }
  assert.equal(readFileSync(join(root, "dist/own.glb"), "utf8"), "as it is");
});

test("threads that open relative paths at the same time each get their own file", () => {
  const folder = scratchFolder();
  const pixel = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==", "base64");
  const images = Array.from({ length: 2000 }, (_, index) => ({ uri: `${"x".repeat(index % 40)}${index}.png` }));
  for (const { uri } of images) writeFileSync(join(folder, uri), pixel);
  writeFileSync(join(folder, "many.gltf"), JSON.stringify({ asset: { version: "2.0" }, images }));
  for (let run = 0; run < 5; run++) {
    const { status, stderr } = command(folder, "-q", "-i", "./many.gltf", "-o", "many.glb");
    assert.equal(status, 0, String(stderr));
  }
});
