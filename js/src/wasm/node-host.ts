/** Runs the program as WebAssembly, with the arguments, the standard streams and the files of this process. */

import { readFileSync, writeSync } from "node:fs";
import { availableParallelism, homedir, tmpdir } from "node:os";
import process from "node:process";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";

import { createMemory, viewOf } from "./thread.js";
import type { Message, Start } from "./thread.js";

/** The program's recursion over nested JSON runs on the engine's stack. */
const STACK_MEGABYTES = 8;

/** These make V8 spend less of a short run on compiling. */
const ENGINE_FLAGS = [
  // A run calls a small part of the functions, and only those need to be validated.
  "--wasm-lazy-validation",
  // LLVM has transformed the loops already.
  "--no-wasm-loop-unrolling",
  "--no-wasm-loop-peeling",
  // At the default, many functions that are barely hot keep the optimizing compiler from the hot ones.
  "--wasm-tiering-budget=10000000",
];

/** On Windows, the root of WASI is that of the current drive. */
function posixPath(path: string): string {
  return process.platform === "win32" ? path.replace(/^\w:/, "").replaceAll("\\", "/") : path;
}

function startWorker(): Worker {
  const resourceLimits = { stackSizeMb: STACK_MEGABYTES };
  const worker = new Worker(new URL("./node-thread.js", import.meta.url), { stdout: true, stderr: true, resourceLimits });
  return worker.on("message", receive);
}

function receive(message: Message): void {
  if (message.type === "call") {
    viewOf(shared.memory);
    const call = wasi.wasiImport[message.name] as (...values: (number | bigint)[]) => number;
    Atomics.store(message.reply, 0, call(...message.values) + 1);
    Atomics.notify(message.reply, 0);
  } else if (message.type === "spawn") {
    startWorker().postMessage({ module, shared, thread: message } satisfies Start);
  } else if (message.type === "trap") {
    writeSync(process.stderr.fd, `error: gltfpack-rs stopped: ${message.reason}\n`);
    process.exit(1);
  } else if (message.type === "exit") {
    process.exit(message.code);
  }
}

// The worker starts while the module is compiled.
const main = startWorker();
// Node warns that its WASI is experimental, which is nothing that a user can act on.
process.removeAllListeners("warning");
const { WASI } = await import("node:wasi");
const defaults = { RAYON_NUM_THREADS: String(availableParallelism()), XDG_CACHE_HOME: `${posixPath(homedir())}/.cache` };
const wasi = new WASI({
  version: "preview1",
  args: ["gltfpack-rs", ...process.argv.slice(2)],
  env: { ...defaults, ...process.env, PWD: posixPath(process.cwd()), TMPDIR: posixPath(tmpdir()) },
  preopens: { "/": "/" },
});
const shared = { memory: createMemory(), lastId: new Int32Array(new SharedArrayBuffer(4)) };
wasi.initialize({ exports: { memory: shared.memory } });
for (const flag of ENGINE_FLAGS) setFlagsFromString(flag);
const module = new WebAssembly.Module(readFileSync(new URL("./gltfpack-rs.wasm", import.meta.url)));
main.postMessage({ module, shared } satisfies Start);
