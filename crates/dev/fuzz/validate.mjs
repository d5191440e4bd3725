// Runs the Khronos validator on every GLB below the given folders, and prints each kind of error with examples.
// It takes the `gltf-validator` package from the working folder or from NODE_PATH.
import { readFileSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/** @typedef {{ code: string, severity: number, pointer?: string, message: string }} Issue */

const validator = createRequire(join(process.cwd(), '/'))('gltf-validator');
const ERROR = 0;
const EXAMPLES = 3;
// A remote image stays a link, and nothing is fetched here either.
const OPTIONS = { maxIssues: 0, ignoredIssues: ['IO_ERROR'], writeTimestamp: false };

/** @type {(folder: string) => string[]} */
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const files = process.argv.slice(2).flatMap(filesIn).filter((file) => file.endsWith('.glb'));

/** @type {Map<string, string[]>} */
const found = new Map();
for (const file of files) {
  /** @type {Issue[]} */
  const issues = await validator.validateBytes(new Uint8Array(readFileSync(file)), OPTIONS).then(
    (report) => report.issues.messages,
    (error) => [{ code: 'UNREADABLE', severity: ERROR, message: String(error) }],
  );
  const errors = new Map(issues.filter(({ severity }) => severity === ERROR).map((issue) => [issue.code, issue]));
  for (const [code, { pointer, message }] of errors) {
    found.set(code, [...(found.get(code) ?? []), `${file}: ${pointer}: ${message}`]);
  }
}
for (const [code, places] of found) {
  console.log([`${code} in ${places.length} files`, ...places.slice(0, EXAMPLES)].join('\n    '));
}
console.log(`${files.length} files, ${found.size} kinds of error`);
process.exitCode = found.size > 0 || files.length === 0 ? 1 : 0;
