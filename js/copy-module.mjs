// Copies the WebAssembly build of the program beside the scripts that load it, and makes the command executable.

import { chmodSync, copyFileSync } from "node:fs";
import { resolve } from "node:path";
import { env } from "node:process";

const target = resolve("..", env.CARGO_TARGET_DIR ?? "target");
copyFileSync(resolve(target, "wasm32-wasip1-threads/wasm/gltfpack-rs.wasm"), "dist/wasm/gltfpack-rs.wasm");
chmodSync("dist/bin.js", 0o755);
