/** Finds the program for this machine. */

import { createRequire } from "node:module";
import { arch, platform } from "node:process";

/** Returns the path of the native program, if the package for this platform is installed. */
export function nativeProgram(): string | undefined {
  const file = platform === "win32" ? "gltfpack-rs.exe" : "gltfpack-rs";
  try {
    return createRequire(import.meta.url).resolve(`gltfpack-rs-${platform}-${arch}/${file}`);
  } catch {
    return undefined;
  }
}
