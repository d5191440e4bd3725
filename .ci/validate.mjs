// Runs the Khronos validator on every .glb and .gltf below the given folders, and prints each kind of error with examples.
//
//     npm ci --prefix .ci && node .ci/validate.mjs FOLDER...
import { readFileSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** @typedef {{ code: string, severity: number, pointer?: string, message: string }} Issue */
/** @typedef {{ issues: { messages: Issue[] } }} Report */

/** @type {{ validateBytes(bytes: Uint8Array, options: object): Promise<Report> }} */
const validator = createRequire(import.meta.url)('gltf-validator');
const SEVERITY_ERROR = 0;
const EXAMPLES = 3;

/**
 * Returns the errors that the validator finds in a model and in the files that it names.
 * @param {string} file
 * @returns {Promise<Issue[]>}
 */
async function errorsIn(file) {
  /** @type {(uri: string) => Promise<Uint8Array>} */
  const externalResourceFunction = (uri) => readFile(join(dirname(file), decodeURIComponent(uri)));
  // A GLB may keep the URI of an image that is remote, or that its source lacked too.
  const ignoredIssues = file.endsWith('.glb') ? ['IO_ERROR'] : [];
  try {
    const options = { externalResourceFunction, ignoredIssues, maxIssues: 0 };
    const report = await validator.validateBytes(new Uint8Array(readFileSync(file)), options);
    return report.issues.messages.filter(({ severity }) => severity === SEVERITY_ERROR);
  } catch (error) {
    return [{ code: 'UNREADABLE', severity: SEVERITY_ERROR, message: String(error) }];
  }
}

/** @type {(folder: string) => string[]} */
const filesIn = (folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
const files = process.argv.slice(2).flatMap(filesIn).filter((file) => /\.(glb|gltf)$/.test(file));

/** @type {Map<string, string[]>} */
const examplesByCode = new Map();
for (const file of files) {
  const errorByCode = new Map((await errorsIn(file)).map((issue) => [issue.code, issue]));
  for (const [code, { pointer = '/', message }] of errorByCode) {
    examplesByCode.set(code, [...(examplesByCode.get(code) ?? []), `${file}: ${pointer}: ${message}`]);
  }
}
for (const [code, examples] of examplesByCode) {
  console.log([`${code} in ${examples.length} files`, ...examples.slice(0, EXAMPLES)].join('\n    '));
}
console.log(`${files.length} files, ${examplesByCode.size} kinds of error`);
process.exitCode = examplesByCode.size > 0 || files.length === 0 ? 1 : 0;
