/** The API in a page or a worker. Each call runs the program in workers of its own, which end with it. */

import { createApi } from "./api.js";
import type { BrowserStart } from "./wasm/browser-thread.js";
import { createMemory } from "./wasm/thread.js";
import type { Message } from "./wasm/thread.js";

export * from "./types.js";

/** More workers than this take longer to start than they save. */
const MAX_THREADS = 16;

let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL("./wasm/gltfpack-rs.wasm", import.meta.url));
  if (!response.ok) throw new Error(`cannot load ${response.url}: status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

export const { pack, inspect, compare } = createApi(false, async (stdin, onStdout, { signal, threads }) => {
  const module = await (compiled ??= compile()).catch((error: unknown) => {
    compiled = undefined;
    throw error;
  });
  // Workers can share memory only on a page that is cross-origin isolated.
  const count = crossOriginIsolated ? (threads ?? Math.min(navigator.hardwareConcurrency, MAX_THREADS)) : 1;
  const shared = count > 1 ? { memory: createMemory(), lastId: new Int32Array(new SharedArrayBuffer(4)) } : undefined;
  const common = { module, shared, args: ["gltfpack-rs", "--call"], env: [`RAYON_NUM_THREADS=${count}`] };

  const workers: Worker[] = [];
  const decoder = new TextDecoder();
  let stderr = "";
  let end = (): void => undefined;
  await new Promise<void>((resolve) => {
    end = resolve;
    const start = (message: BrowserStart): void => {
      const worker = new Worker(new URL("./wasm/browser-thread.js", import.meta.url), { type: "module" });
      workers.push(worker);
      worker.onerror = (event) => receive({ type: "trap", reason: event.message || "a worker did not start" });
      worker.onmessage = (event: MessageEvent<Message>) => receive(event.data);
      worker.postMessage(message);
    };
    const receive = (message: Message): void => {
      if (message.type === "spawn") start({ ...common, stdin: [], thread: message });
      else if (message.type === "write" && message.descriptor === 1) onStdout(message.bytes);
      else if (message.type === "write") stderr += decoder.decode(message.bytes, { stream: true });
      else if (message.type === "trap") stderr += message.reason;
      if (message.type === "exit" || message.type === "trap") end();
    };
    signal?.addEventListener("abort", end);
    if (signal?.aborted) end();
    else start({ ...common, stdin });
  });
  signal?.removeEventListener("abort", end);
  for (const worker of workers) worker.terminate();
  return stderr;
});
