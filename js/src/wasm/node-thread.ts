/** A worker in Node. All threads have to see the same open files, so the host makes their system calls. */

import { parentPort } from "node:worker_threads";

import { runThread } from "./thread.js";
import type { Message, Start, SystemCall } from "./thread.js";

const TRY_AGAIN = 6;

const reply = new Int32Array(new SharedArrayBuffer(4));

function post(message: Message): void {
  parentPort?.postMessage(message);
}

function forward(name: string): SystemCall {
  return (...values: (number | bigint)[]) => {
    for (;;) {
      post({ type: "call", name, values, reply });
      while (Atomics.load(reply, 0) === 0) Atomics.wait(reply, 0, 0);
      const error = Atomics.exchange(reply, 0, 0) - 1;
      // The program expects its standard streams to block, and a pipe from Node does not.
      if (error !== TRY_AGAIN) return error;
      Atomics.wait(reply, 0, 0, 1);
    }
  };
}

parentPort?.once("message", (start: Start) => void runThread(start, post, forward));
