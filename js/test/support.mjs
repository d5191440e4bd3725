// Runs the native program, whose bytes the package has to give. GLTFPACK_RS names it.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { env } from "node:process";
import { after } from "node:test";

export const fixture = (name) => resolve("../fixtures", name);

export function native(input, ...flags) {
  return execFileSync(env.GLTFPACK_RS ?? "../target/debug/gltfpack-rs", ["-q", "-i", input, "-o", "-", ...flags], { maxBuffer: 1 << 28 });
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "gltfpack-rs-"));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}
