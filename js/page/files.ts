/** Collects the files that a user drops or chooses, by their paths. */

export type Folder = Map<string, File>;

const MODEL = /\.(glb|gltf|vrm|obj|fbx|ply|stl|spz)$/i;

export function chosenFiles(files: Iterable<File>): Folder {
  return new Map(Array.from(files, (file) => [file.webkitRelativePath || file.name, file]));
}

export async function droppedFiles(transfer: DataTransfer): Promise<Folder> {
  // The items can be read only before the first `await`.
  const items = Array.from(transfer.items, (item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const folder: Folder = new Map();
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await addEntry(entry, folder);
    else if (file) folder.set(file.name, file);
  }
  return folder;
}

async function addEntry(entry: FileSystemEntry, folder: Folder): Promise<void> {
  if (entry.isFile) {
    folder.set(entry.fullPath.slice(1), await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle)));
    return;
  }
  // A reader gives the entries of a large folder in several batches.
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const next = (): Promise<FileSystemEntry[]> => new Promise((...settle) => reader.readEntries(...settle));
  for (let batch = await next(); batch.length > 0; batch = await next()) {
    for (const child of batch.filter(({ name }) => !name.startsWith("."))) await addEntry(child, folder);
  }
}

/** Returns the paths of the models. A single file counts whatever its name, since its content decides. */
export function modelsIn(folder: Folder): string[] {
  const isHidden = (path: string): boolean => /(^|\/)\./.test(path);
  return [...folder.keys()].filter((path) => folder.size === 1 || (MODEL.test(path) && !isHidden(path))).sort();
}

/** Returns a model with the files that it may refer to, which the other models are not. */
export function withFiles(folder: Folder, main: string): { main: string; files: Record<string, File> } {
  return { main, files: Object.fromEntries([...folder].filter(([path]) => path === main || !MODEL.test(path))) };
}
