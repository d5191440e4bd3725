#!/usr/bin/env node
/** The command. It runs the native program, or else the same program as WebAssembly. */

import process from "node:process";

import { nativeProgram } from "./program.js";

const program = nativeProgram();
if (program === undefined) {
  await import("./wasm/node-host.js");
} else {
  const { spawn } = await import("node:child_process");
  const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  // The program removes its temporary files first. On Windows it gets Ctrl-C itself, and a kill would not let it.
  const signals = ["SIGHUP", "SIGINT", "SIGTERM"] as const;
  for (const signal of signals) process.on(signal, () => process.platform === "win32" || child.kill(signal));
  child.on("exit", (code, signal) => {
    for (const name of signals) process.removeAllListeners(name);
    process.exitCode = code ?? 1;
    if (signal) process.kill(process.pid, signal);
  });
}
