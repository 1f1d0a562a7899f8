// The files that are attached to the form.

import { button, byId, el, fill } from "./dom.js";
import { count } from "./words.js";

// The service's own limits, which are checked here so that a large file is not read in vain.
const MOST_FILES = 10;
const MOST_BYTES = 8 * 2 ** 20;

/** The key in a job's `metadata` for its files' names, which outlast the files. No name holds a slash. */
export const FILE_NAMES = "playground_files";

const attached = new Map();

/** A file replaces one of the same name. */
export function attach(files) {
  const all = [...new Map([...attached, ...files.map((file) => [file.name, file])]).values()];
  const bytes = all.reduce((sum, file) => sum + file.size, 0);
  const limits = `A job may have ${MOST_FILES} files of ${count(MOST_BYTES)} bytes in all`;
  const isTooMuch = all.length > MOST_FILES || bytes > MOST_BYTES;
  fill(byId("refusal"), isTooMuch && `Not attached. ${limits}, and this would make ${all.length} of ${count(bytes)}.`);
  if (isTooMuch) return;
  for (const file of files) attached.set(file.name, file);
  draw();
}

export function detach(names = [...attached.keys()]) {
  for (const name of names) attached.delete(name);
  draw();
}

/** As bytes, since the service knows more encodings than a browser would guess. */
export const encodedFiles = () => Promise.all([...attached.values()].map(encoded));

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "", encoding: "base64" });
    reader.onerror = () => reject(new Error(`${file.name} was changed or moved. Attach it again.`));
    reader.readAsDataURL(file);
  });
}

function draw() {
  const chips = [...attached.keys()].map((name) => {
    const remove = Object.assign(button("", () => detach([name]), "×"), { ariaLabel: `Remove ${name}` });
    return el("li.chip.busy", el("span", name), remove);
  });
  fill(byId("attached"), chips);
}

byId("files").onchange = ({ target }) => {
  attach([...target.files]);
  target.value = "";
};
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  attach([...event.dataTransfer.files]);
});
