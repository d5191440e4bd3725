/** Runs one thread of the program, which is a WASI command with threads. Node and browsers share this part. */

export interface Start {
  module: WebAssembly.Module;
  /** Without these, the program cannot start threads. `lastId` counts the threads that have been started. */
  shared?: { memory: WebAssembly.Memory; lastId: Int32Array };
  /** This is absent for the main thread. */
  thread?: { id: number; argument: number };
}

/** What a thread tells the host. The host answers a `call` in `reply`, with the error number plus one. */
export type Message =
  | { type: "spawn"; id: number; argument: number }
  | { type: "write"; descriptor: number; bytes: Uint8Array }
  | { type: "call"; name: string; values: (number | bigint)[]; reply: Int32Array }
  | { type: "exit"; code: number }
  | { type: "trap"; reason: string };

/** A function of WASI takes numbers, and returns an error number. */
export type SystemCall = (...values: never[]) => number;

const PAGE = 1 << 16;
const INITIAL_BYTES = 16 << 20;
/** A phone refuses to reserve the whole address space, so less is tried. */
const MAXIMUM_BYTES = [2 ** 32, 2 ** 30, 2 ** 28];
const MONOTONIC_CLOCK = 1;
/** `getRandomValues` fills at most this many bytes. */
const MAX_RANDOM_BYTES = 1 << 16;

export function createMemory(maxima: number[] = MAXIMUM_BYTES): WebAssembly.Memory {
  const [maximum = 0, ...smaller] = maxima;
  try {
    return new WebAssembly.Memory({ initial: INITIAL_BYTES / PAGE, maximum: maximum / PAGE, shared: true });
  } catch (error) {
    if (smaller.length === 0) throw error;
    return createMemory(smaller);
  }
}

/** Returns a view of the whole memory. Growing it by nothing picks up what another thread has added. */
export function viewOf(memory: WebAssembly.Memory): DataView {
  memory.grow(0);
  return new DataView(memory.buffer);
}

class Exit extends Error {
  constructor(readonly code: number) {
    super();
  }
}

/** Returns the calls that need no other thread. */
function localCalls(memory: WebAssembly.Memory): Record<string, SystemCall> {
  return {
    clock_time_get(clock: number, _precision: bigint, result: number) {
      const milliseconds = clock === MONOTONIC_CLOCK ? performance.timeOrigin + performance.now() : Date.now();
      viewOf(memory).setBigUint64(result, BigInt(Math.round(milliseconds * 1e3)) * 1000n, true);
      return 0;
    },
    random_get(address: number, length: number) {
      const bytes = crypto.getRandomValues(new Uint8Array(Math.min(length, MAX_RANDOM_BYTES)));
      new Uint8Array(viewOf(memory).buffer).set(bytes, address);
      return 0;
    },
    // The program polls only to sleep, with one subscription that has a relative time.
    poll_oneoff(subscription: number, event: number, _count: number, eventCount: number) {
      const view = viewOf(memory);
      const nanoseconds = view.getBigUint64(subscription + 24, true);
      new Uint8Array(view.buffer, event, 32).fill(0);
      view.setBigUint64(event, view.getBigUint64(subscription, true), true);
      Atomics.wait(new Int32Array(view.buffer, event + 8, 1), 0, 0, Number(nanoseconds) / 1e6);
      view.setUint32(eventCount, 1, true);
      return 0;
    },
    sched_yield: () => 0,
    proc_exit(code: number) {
      throw new Exit(code);
    },
  };
}

/** `hostCall` returns the function for any other call of WASI. */
export async function runThread(
  { module, shared, thread }: Start,
  post: (message: Message) => void,
  hostCall: (name: string, memory: WebAssembly.Memory) => SystemCall,
): Promise<void> {
  const spawn = (argument: number): number => {
    if (!shared) return -1;
    const id = Atomics.add(shared.lastId, 0, 1) + 1;
    post({ type: "spawn", id, argument });
    return id;
  };
  try {
    const memory = shared?.memory ?? createMemory();
    const local = localCalls(memory);
    const system: Record<string, SystemCall> = {};
    for (const { name } of WebAssembly.Module.imports(module).filter((entry) => entry.module === "wasi_snapshot_preview1")) {
      const call = local[name] ?? hostCall(name, memory);
      // An address above 2 GiB arrives as a negative number.
      system[name] = (...values: (number | bigint)[]) => call(...(values.map((value) => (typeof value === "number" ? value >>> 0 : value)) as never[]));
    }
    const imports = { env: { memory }, wasi: { "thread-spawn": spawn }, wasi_snapshot_preview1: system };
    const exports = (await WebAssembly.instantiate(module, imports)).exports as Record<string, (...values: number[]) => void>;
    if (thread) return exports.wasi_thread_start?.(thread.id, thread.argument);
    exports._start?.();
    post({ type: "exit", code: 0 });
  } catch (error) {
    post(error instanceof Exit ? { type: "exit", code: error.code } : { type: "trap", reason: String(error) });
  }
}
