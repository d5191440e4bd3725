/** A Vite plug-in. An import of a model gives the URL of an optimized GLB. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";

import type { Plugin } from "vite";

import { pack } from "./node.js";
import type { Options } from "./types.js";

const EXTENSION = String.raw`\.(?:glb|gltf|vrm|fbx|obj|ply|stl|spz)`;
/** The groups are the path and the query. Any other query, such as `?raw`, asks for the file itself. */
const IMPORT = new RegExp(String.raw`^(.*${EXTENSION})((?:[?&](?:url|inline|no-inline))*)$`, "i");
/** This matches the path in `new URL("./robot.gltf", import.meta.url)`. */
const ASSET_URL = new RegExp(String.raw`(?<=\bnew\s+URL\(\s*["'\x60])[^"'\x60$]+${EXTENSION}(?=["'\x60]\s*,\s*import\.meta\.url)`, "gi");

interface Context {
  addWatchFile: (path: string) => void;
  warn: (message: string) => void;
}

const withSlashes = (path: string): string => path.replaceAll("\\", "/");

/** `options` are the keys of the config file, or a function that gives them for the path of a model. */
export default function gltfpack(options: Options | ((path: string) => Options) = {}): Plugin {
  let folder = "";
  // A model in the public folder has a URL and no path, and is served as it is.
  const isSource = (path: string): boolean => existsSync(path) && !withSlashes(path).startsWith(folder);

  /** Returns the path of the optimized model, which Vite serves or bundles as it does any other asset. */
  async function optimize(context: Context, path: string): Promise<string> {
    const output = basename(path).replace(/\.(?!vrm$)\w+$/i, ".glb");
    const packing = pack(path, typeof options === "function" ? options(path) : options, { output, cacheDir: join(folder, "cache") });
    const { bytes, files, report, sources } = await packing.catch(async (error: unknown) => {
      // Mending any of these files may be what the model needs.
      for (const entry of await readdir(dirname(path), { withFileTypes: true })) {
        if (entry.isFile()) context.addWatchFile(join(dirname(path), entry.name));
      }
      throw error;
    });
    if (files.size > 1) throw new Error(`${path}: these options write several files, and an import is one`);
    for (const source of sources) context.addWatchFile(source);
    for (const { message } of report.warnings) context.warn(`${path}: ${message}`);

    const file = `${folder}/${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}/${output}`;
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, bytes);
    return file;
  }

  return {
    name: "gltfpack-rs",
    enforce: "pre",
    configResolved(config) {
      folder = withSlashes(join(config.cacheDir, "gltfpack-rs"));
    },
    async load(id) {
      const [, path, query = ""] = IMPORT.exec(id) ?? [];
      if (path === undefined || !isSource(path)) return null;
      const inlining = /(no-)?inline/.exec(query)?.[0];
      return `export { default } from ${JSON.stringify(`${await optimize(this, path)}?url${inlining ? `&${inlining}` : ""}`)};`;
    },
    async transform(code, id) {
      if (!code.includes("import.meta.url")) return null;
      const optimized = new Map<string, string>();
      for (const url of new Set(code.match(ASSET_URL))) {
        const path = resolve(dirname(id), url);
        if (isSource(path)) optimized.set(url, `./${withSlashes(relative(dirname(id), await optimize(this, path)))}`);
      }
      // No line moves, so the source map still holds.
      return optimized.size > 0 ? { code: code.replace(ASSET_URL, (url) => optimized.get(url) ?? url), map: null } : null;
    },
  };
}
