/** A worker in a browser. Its program has arguments and standard streams, and no files. */

import { runThread, viewOf } from "./thread.js";
import type { Message, Start, SystemCall } from "./thread.js";

export interface BrowserStart extends Start {
  args: string[];
  env: string[];
  stdin: Uint8Array[];
}

const BAD_DESCRIPTOR = 8;

function post(message: Message): void {
  postMessage(message, { transfer: message.type === "write" ? [message.bytes.buffer as ArrayBuffer] : [] });
}

/** Returns the two calls that give a list of strings: one for their sizes, and one for their bytes. */
function stringCalls(strings: string[], memory: WebAssembly.Memory): [SystemCall, SystemCall] {
  const encoded = strings.map((text) => new TextEncoder().encode(`${text}\0`));
  const sizes = (count: number, size: number): number => {
    viewOf(memory).setUint32(count, encoded.length, true);
    viewOf(memory).setUint32(size, encoded.reduce((sum, bytes) => sum + bytes.length, 0), true);
    return 0;
  };
  const get = (pointers: number, address: number): number => {
    encoded.forEach((bytes, index) => {
      viewOf(memory).setUint32(pointers + 4 * index, address, true);
      new Uint8Array(memory.buffer).set(bytes, address);
      address += bytes.length;
    });
    return 0;
  };
  return [sizes, get];
}

/** Returns a call that reads or writes. It transfers the first buffer that is not empty, and the program asks again. */
function streamCall(memory: WebAssembly.Memory, transfer: (descriptor: number, buffer: Uint8Array) => number): SystemCall {
  return (descriptor: number, vectors: number, count: number, result: number) => {
    const view = viewOf(memory);
    const buffer = (at: number): Uint8Array => new Uint8Array(view.buffer, view.getUint32(at, true), view.getUint32(at + 4, true));
    const first = Array.from({ length: count }, (_, index) => buffer(vectors + 8 * index)).find((own) => own.length > 0);
    view.setUint32(result, first ? transfer(descriptor, first) : 0, true);
    return 0;
  };
}

function hostCalls({ args, env, stdin }: BrowserStart, memory: WebAssembly.Memory): Record<string, SystemCall> {
  const [args_sizes_get, args_get] = stringCalls(args, memory);
  const [environ_sizes_get, environ_get] = stringCalls(env, memory);
  const fd_read = streamCall(memory, (_, buffer) => {
    while (stdin[0]?.length === 0) stdin.shift();
    const bytes = stdin[0]?.subarray(0, buffer.length) ?? new Uint8Array();
    buffer.set(bytes);
    if (stdin[0]) stdin[0] = stdin[0].subarray(bytes.length);
    return bytes.length;
  });
  const fd_write = streamCall(memory, (descriptor, buffer) => {
    post({ type: "write", descriptor, bytes: buffer.slice() });
    return buffer.length;
  });
  return { args_sizes_get, args_get, environ_sizes_get, environ_get, fd_read, fd_write };
}

onmessage = ({ data }: MessageEvent<BrowserStart>) =>
  runThread(data, post, (name, memory) => hostCalls(data, memory)[name] ?? (() => BAD_DESCRIPTOR));
