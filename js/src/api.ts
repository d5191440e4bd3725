/** Turns calls into requests to the program, and its responses into results. `src/call.rs` is the other side. */

import { GltfpackError } from "./types.js";
import type { Comparison, Content, ErrorKind, Inspection, Model, Options, Packed, PackSettings, Progress, Settings } from "./types.js";

/** Runs the program with `--call`, and resolves to its standard error when it has ended. */
export type Run = (stdin: Uint8Array[], onStdout: (chunk: Uint8Array) => void, settings: Settings) => Promise<string>;

export interface Api {
  /** Optimizes a model, or with the option `merge` several. */
  pack: (model: Model | Model[], options?: Options, settings?: PackSettings) => Promise<Packed>;
  /** Describes a model: what it costs, which options would help, and its faults. */
  inspect: (model: Model, options?: Options, settings?: Settings) => Promise<Inspection>;
  /** Measures how far two models are apart. */
  compare: (before: Model, after: Model, options?: Options, settings?: Settings) => Promise<Comparison>;
}

interface Line {
  progress?: Progress;
  error?: { kind: ErrorKind; message: string; file: string | null; place: string | null };
  result?: unknown;
  files?: [string, number][];
}

const LINE_FEED = 10;

/** Collects standard output, which is lines of JSON up to the response, and then the bytes of its files. */
class ResponseReader {
  response?: Line;
  readonly files = new Map<string, Uint8Array<ArrayBuffer>>();
  /** These are the parts of the files that are still to be filled. */
  #unfilled: Uint8Array[] = [];
  #line = "";
  readonly #decoder = new TextDecoder();

  constructor(readonly onProgress?: (progress: Progress) => void) {}

  get isComplete(): boolean {
    return this.response !== undefined && this.#unfilled.length === 0;
  }

  push(chunk: Uint8Array): void {
    while (chunk.length > 0 && !this.isComplete) {
      chunk = chunk.subarray(this.response ? this.#fill(chunk) : this.#readLine(chunk));
    }
  }

  #readLine(chunk: Uint8Array): number {
    const end = chunk.indexOf(LINE_FEED) + 1;
    this.#line += this.#decoder.decode(chunk.subarray(0, end || chunk.length), { stream: true });
    if (end === 0) return chunk.length;
    const line = JSON.parse(this.#line) as Line;
    this.#line = "";
    if (line.progress) this.onProgress?.(line.progress);
    else this.response = line;
    for (const [path, size] of line.files ?? []) this.files.set(path, new Uint8Array(size));
    this.#unfilled = [...this.files.values()].filter((file) => file.length > 0).reverse();
    return end;
  }

  #fill(chunk: Uint8Array): number {
    const file = this.#unfilled.pop() ?? new Uint8Array();
    const length = Math.min(file.length, chunk.length);
    file.set(chunk.subarray(0, length));
    if (length < file.length) this.#unfilled.push(file.subarray(length));
    return length;
  }
}

async function bytesOf(content: Content): Promise<Uint8Array> {
  return ArrayBuffer.isView(content) ? content : new Uint8Array("arrayBuffer" in content ? await content.arrayBuffer() : content);
}

async function describe(model: Model, index: number, hasDisk: boolean): Promise<{ path: string; contents?: [string, Uint8Array][] }> {
  if (typeof model === "string" && hasDisk) return { path: model };
  if (typeof model === "string" || model instanceof URL) {
    throw new GltfpackError("InvalidOptions", "a model cannot be a URL; fetch it and pass its bytes, or in Node pass a path");
  }
  const name = "name" in model ? String(model.name) : `model${index || ""}`;
  const { main, files } = "main" in model ? model : { main: name, files: { [name]: model } };
  const read = async ([path, content]: [string, Content]): Promise<[string, Uint8Array]> => [path, await bytesOf(content)];
  return { path: main, contents: await Promise.all(Object.entries(files).map(read)) };
}

export function createApi(hasDisk: boolean, run: Run): Api {
  async function call(command: string, models: Model[], options: Options, settings: PackSettings): Promise<ResponseReader> {
    const { output = "model.glb", cacheDir } = settings;
    const failure = new AbortController();
    const signal = AbortSignal.any([failure.signal, settings.signal ?? []].flat());
    const described = await Promise.all(models.map((model, index) => describe(model, index, hasDisk)));
    const listed = described.map(({ path, contents }) => ({ path, files: contents?.map(([name, bytes]) => [name, bytes.length]) }));
    const request = new TextEncoder().encode(`${JSON.stringify({ command, models: listed, options, output, cacheDir })}\n`);
    const contents = described.flatMap((model) => model.contents ?? []).map(([, bytes]) => bytes);

    signal.throwIfAborted();
    const reader = new ResponseReader(settings.onProgress);
    const read = (chunk: Uint8Array): void => {
      try {
        reader.push(chunk);
      } catch (error) {
        // An event handler calls this, so the caller could not catch what its `onProgress` throws.
        failure.abort(error);
      }
    };
    const stderr = await run([request, ...contents], read, { ...settings, signal });
    signal.throwIfAborted();
    const error = reader.response?.error;
    if (error) throw new GltfpackError(error.kind, error.message, error.file, error.place);
    if (reader.isComplete) return reader;
    if (stderr.includes("memory allocation")) throw new GltfpackError("LimitExceeded", "the model needs more memory than there is");
    throw new GltfpackError("Internal", `gltfpack-rs ended without a result: ${stderr.trim()}`);
  }

  return {
    async pack(model, options = {}, settings = {}) {
      const { response, files } = await call("pack", Array.isArray(model) ? model : [model], options, settings);
      const bytes = files.get(settings.output?.replace(/.*[\\/]/, "") ?? "model.glb") ?? new Uint8Array();
      return { ...(response?.result as Omit<Packed, "bytes" | "files">), bytes, files };
    },
    async inspect(model, options = {}, settings = {}) {
      return (await call("inspect", [model], options, settings)).response?.result as Inspection;
    },
    async compare(before, after, options = {}, settings = {}) {
      return (await call("compare", [before, after], options, settings)).response?.result as Comparison;
    },
  };
}
