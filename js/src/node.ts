/** The API in Node. Each call is a process, so that it blocks nothing and frees all its memory. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { fileURLToPath } from "node:url";

import { createApi } from "./api.js";
import { nativeProgram } from "./program.js";

export * from "./types.js";

export const { pack, inspect, compare } = createApi(true, async (stdin, onStdout, { signal, threads }) => {
  const native = nativeProgram();
  const script = native ? [] : [fileURLToPath(new URL("./wasm/node-host.js", import.meta.url))];
  const env = threads ? { ...process.env, RAYON_NUM_THREADS: String(threads) } : process.env;
  const child = spawn(native ?? process.execPath, [...script, "--call"], { env, windowsHide: true });
  const kill = (): boolean => child.kill();
  signal?.addEventListener("abort", kill);
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr += text));
  child.stdout.on("data", onStdout);
  // A program that has ended early reads no more, and its output says why.
  child.stdin.on("error", () => undefined);
  for (const part of stdin) child.stdin.write(part);
  child.stdin.end();
  await once(child, "close").finally(() => signal?.removeEventListener("abort", kill));
  return stderr;
});
