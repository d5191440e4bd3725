/** A Vite plug-in. An import of a model gives the URL of an optimized GLB. */

import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

import type { Plugin } from "vite";

import { pack } from "./node.js";
import type { Options } from "./types.js";

const MODEL = /\.(glb|gltf|vrm|fbx|obj|ply|stl|spz)(\?url)?$/i;

/** `options` are the keys of the config file, or a function that gives them for the path of a model. */
export default function gltfpack(options: Options | ((path: string) => Options) = {}): Plugin {
  let folder = "";
  return {
    name: "gltfpack-rs",
    enforce: "pre",
    configResolved(config) {
      folder = join(config.cacheDir, "gltfpack-rs").replaceAll("\\", "/");
    },
    async load(id) {
      if (!MODEL.test(id) || id.startsWith(folder)) return null;
      const path = id.replace(/\?url$/, "");
      const output = basename(path).replace(/\.(?!vrm$)\w+$/i, ".glb");
      const settings = { output, cacheDir: join(folder, "cache") };
      const { bytes, files, report, sources } = await pack(path, typeof options === "function" ? options(path) : options, settings);
      if (files.size > 1) this.error(`${path}: these options write several files, and an import is one`);
      for (const source of sources) this.addWatchFile(source);
      for (const { message } of report.warnings) this.warn(`${path}: ${message}`);

      // Vite serves or bundles this file as it does any other asset.
      const file = `${folder}/${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}/${output}`;
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, bytes);
      return `export { default } from ${JSON.stringify(`${file}?url`)};`;
    },
  };
}
