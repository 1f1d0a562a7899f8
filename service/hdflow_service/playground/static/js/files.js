// The files that are attached to the form. Each is `{name, id}`, which history can keep, and the id finds its bytes.

import { button, byId, complain, el, fill } from "./dom.js";
import { count } from "./words.js";

// The service's own limits, which are checked here so that a large file is not read in vain.
const MOST_FILES = 10;
const MOST_BYTES = 8 * 2 ** 20;

/** A reload empties it. A file that is then named but not held must be attached again. */
const held = new Map();
let attached = [];

export function hold(file, id = crypto.getRandomValues(new Uint32Array(2)).join("-")) {
  held.set(id, file);
  return { name: file.name, id };
}

export const attachedFiles = () => attached;

export function showFiles(files) {
  attached = files;
  fill(byId("attached"), files.map(chip));
  fill(byId("file-refusal"));
}

/** As bytes, since the service knows more encodings than a browser would guess. */
export function encoded({ name, id }) {
  return new Promise((resolve, reject) => {
    if (!held.has(id)) throw new Error(`The page does not have ${name} any more. Attach it again, or remove it.`);
    const reader = new FileReader();
    reader.onload = () => resolve({ name, content: reader.result.split(",")[1] ?? "", encoding: "base64" });
    reader.onerror = () => reject(new Error(`${name} was changed or moved. Attach it again.`));
    reader.readAsDataURL(held.get(id));
  });
}

/** A file replaces one of the same name. */
function attach(files) {
  const all = [...new Map([...attached, ...files.map((file) => hold(file))].map((each) => [each.name, each])).values()];
  const bytes = all.reduce((sum, { id }) => sum + (held.get(id)?.size ?? 0), 0);
  if (all.length <= MOST_FILES && bytes <= MOST_BYTES) return change(all);
  const limits = `A job may have ${MOST_FILES} files of ${count(MOST_BYTES)} bytes in all`;
  complain(byId("file-refusal"), `Not attached. ${limits}, and this would make ${all.length} of ${count(bytes)}.`);
}

function change(files) {
  showFiles(files);
  byId("request").dispatchEvent(new Event("input"));
}

function chip(file) {
  const remove = button("", () => change(attached.filter((other) => other !== file)), "×");
  remove.ariaLabel = `Remove ${file.name}`;
  if (held.has(file.id)) return el("li.chip.busy", el("span", file.name), remove);
  return el("li.chip.warn", el("span", `${file.name}: attach it again`), remove);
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
