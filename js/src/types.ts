/** The types of the API. The reports have further keys, which are those of the command's JSON. */

import type { Options } from "./options.js";

export type { Options };

/** The content of a file. A `File` is a `Blob`. */
export type Content = Uint8Array | ArrayBuffer | Blob;

/** A model in memory with the files that it refers to. */
export interface Files {
  /** The key in `files` of the model's own file. */
  main: string;
  /** The files by their paths, with `/` between folders. */
  files: Record<string, Content>;
}

/** A model in one file, a model with other files, or in Node also a path. */
export type Model = Content | Files | string;

export interface Progress {
  /** A word for what is being done, such as `textures`. */
  stage: string;
  /** The completed part of the run, from 0 to 1. */
  fraction: number;
}

/** The settings change how a call runs, and never its result. */
export interface Settings {
  /** Aborting this signal ends the run, and rejects the call with the signal's reason. */
  signal?: AbortSignal;
  /** The default is one thread for each core. A browser uses one unless the page is cross-origin isolated. */
  threads?: number;
}

export interface PackSettings extends Settings {
  /** The name of the main file, whose extension selects the format. The default is `model.glb`. */
  output?: string;
  onProgress?: (progress: Progress) => void;
  /** In Node, this folder keeps encoded images and whole outputs for later calls. */
  cacheDir?: string;
}

export interface Message {
  /** A stable name for the kind of message, such as `weights-sum`. */
  code: string;
  message: string;
  count: number;
}

export interface Statistics {
  /** The size of the model and its other files, in bytes. */
  size: number;
    triangles: number;
  vertices: number;
  drawCalls: number;
  [key: string]: unknown;
}

export interface Report {
  input: Statistics;
  output: Statistics;
  extensionsRequired: string[];
  warnings: Message[];
  notes: Message[];
  [key: string]: unknown;
}

export interface Packed {
  /** The main file. */
  bytes: Uint8Array<ArrayBuffer>;
  /** All files of the output by their paths, the main one included. */
  files: Map<string, Uint8Array<ArrayBuffer>>;
  report: Report;
  /** These files were read from disk. */
  sources: string[];
  isCached: boolean;
}

export interface Inspection {
  size: number;
  brotliSize: number;
  statistics: Omit<Statistics, "size">;
  extensionsUsed: string[];
  extensionsRequired: string[];
  faults: Message[];
  [key: string]: unknown;
}

export interface Comparison {
  /** Whether the two models show the same scene, within the limits that the options set. */
  passed: boolean;
  faults: string[];
  /** The distance is a ratio of the scene's diagonal, and the PSNR is in decibels. */
  rest: { distance: number; psnr: number };
  [key: string]: unknown;
}

export type ErrorKind = "BadInput" | "LimitExceeded" | "Io" | "InvalidOptions" | "CheckFailed" | "Internal";

/** A failure of the optimizer. Its message is the one that the command prints. */
export class GltfpackError extends Error {
  override readonly name = "GltfpackError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** The file that the error is about, and the JSON pointer, line or byte in it. */
    readonly file: string | null = null,
    readonly place: string | null = null,
  ) {
    super(message);
  }
}
