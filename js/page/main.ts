/** The page: it optimizes the chosen model whenever a choice changes. All that comes from a file is set as text. */

import { pack } from "../dist/browser.js";
import type { Model, Options, Packed, Progress, Statistics } from "../dist/browser.js";
import { chosenFiles, droppedFiles, modelsIn, withFiles } from "./files.js";
import type { Folder } from "./files.js";
import { Views } from "./views.js";

function element<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

const modelChoice = element<HTMLSelectElement>("model");
const save = element<HTMLAnchorElement>("save");

let folder: Folder = new Map();
let running: AbortController | undefined;
let views: Views | undefined;
/** This is the source as it is drawn, which is kept while only the options change. */
let source: { file: File | undefined; bytes: Uint8Array<ArrayBuffer> } | undefined;

function chosenOptions(): Options {
  const [viewer, psnr] = ["viewer", "quality"].map((id) => element<HTMLSelectElement>(id).value);
  return { ...(psnr && { preset: "web", "target-psnr": Number(psnr) }), ...(viewer && { for: viewer }) };
}

/** Single quotes keep a name as it is in PowerShell too. */
function commandLine(input: string, output: string, options: Options): string {
  const path = (name: string): string => (name.startsWith("-") ? `./${name}` : name);
  const flags = Object.entries(options).flatMap(([key, value]) => [`--${key}`, String(value)]);
  const root = input.includes("/") ? ["--root", "."] : [];
  const quote = (word: string): string => (/^[\p{L}\p{N}_./-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  return ["gltfpack-rs", "-i", path(input), "-o", path(output), ...flags, ...root].map(quote).join(" ");
}

function describe(title: string, { size, triangles, vertices }: Statistics): string {
  const bytes = size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(2)} MB`;
  const count = triangles > 0 ? `${triangles.toLocaleString("en")} triangles` : `${vertices.toLocaleString("en")} points`;
  return `${title}: ${bytes}\n${count}`;
}

function showProgress({ stage, fraction }: Progress): void {
  const bar = element<HTMLProgressElement>("progress");
  bar.value = Math.max(bar.value, fraction);
  element("stage").textContent = stage;
}

function showError(message: string): void {
  element("error").textContent = message;
  element("error").hidden = message === "";
}

function showResult({ bytes, report }: Packed, command: string, output: string): void {
  element("before-caption").textContent = describe("Before", report.input);
  element("after-caption").textContent = describe("After", report.output);
  element("command").textContent = command;
  URL.revokeObjectURL(save.href);
  save.href = URL.createObjectURL(new Blob([bytes], { type: "model/gltf-binary" }));
  save.download = output;
  save.textContent = `Save ${output}`;
  const item = ({ message }: { message: string }): HTMLElement => Object.assign(document.createElement("li"), { textContent: message });
  element("messages").replaceChildren(...report.warnings.map(item), ...report.notes.map(item));
  element("result").hidden = false;
}

async function optimize(main: string, signal: AbortSignal): Promise<void> {
  const [model, options] = [withFiles(folder, main), chosenOptions()];
  const output = main.replace(/.*\//, "").replace(/\.[^.]*$/, "") + (/\.vrm$/i.test(main) ? ".min.vrm" : ".min.glb");
  const packed = await pack(model, options, { output, signal, onProgress: showProgress });

  // The optimizer decodes both models for the views, which then need no decoders of their own.
  showProgress({ stage: "drawing", fraction: 0.95 });
  const decoded = async (own: Model): Promise<Uint8Array<ArrayBuffer>> => (await pack(own, { preset: "plain", "metal-rough": true }, { signal })).bytes;
  const isNew = source?.file !== folder.get(main);
  const before = isNew || !source ? await decoded(model) : source.bytes;
  const after = await decoded(packed.bytes);
  showResult(packed, commandLine(main, output, options), output);
  await (views ??= new Views(element("views"))).show([before, after], isNew, signal);
  source = { file: folder.get(main), bytes: before };
}

async function run(): Promise<void> {
  if (folder.size === 0) return;
  running?.abort();
  const own = (running = new AbortController());
  showError("");
  element("result").hidden = true;
  element<HTMLProgressElement>("progress").value = 0;
  showProgress({ stage: "starting", fraction: 0 });
  element("running").hidden = false;
  try {
    if (modelChoice.value === "") throw new Error("None of these files is a model.");
    await optimize(modelChoice.value, own.signal);
  } catch (error) {
    if (!own.signal.aborted) showError(error instanceof Error ? error.message : String(error));
  }
  if (running === own) element("running").hidden = true;
}

function open(files: Folder): Promise<void> {
  if (files.size > 0) folder = files;
  const models = modelsIn(folder);
  modelChoice.replaceChildren(...models.map((path) => new Option(path, path)));
  element("model-choice").hidden = models.length < 2;
  return run();
}

for (const input of ["files", "folder"].map((id) => element<HTMLInputElement>(id))) {
  input.addEventListener("change", () => {
    void open(chosenFiles(input.files ?? []));
    // Choosing the same file again has to count as a change.
    input.value = "";
  });
}
element("choices").addEventListener("change", () => void run());
element("cancel").addEventListener("click", () => running?.abort());
for (const type of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && event.dataTransfer) droppedFiles(event.dataTransfer).then(open, (error) => showError(String(error)));
  });
}
