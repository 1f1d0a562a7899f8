// The form's documents: a box for each. One that came with an id keeps it.

import { button, byId, el, fill } from "./dom.js";
import { documentName } from "./words.js";

let documents = [];

const written = ({ id, box }) => (id ? { id, text: box.value } : box.value);

export const typedDocuments = () => documents.filter(({ box }) => box.value.trim()).map(written);

export function showDocuments(given) {
  documents = given.map((each) => boxed(each.text ?? each, each.id));
  draw();
}

const boxed = (value, id) => ({ id, box: Object.assign(el("textarea"), { value, dir: "auto" }) });

function remove(index) {
  documents.splice(index, 1);
  draw();
  byId("add-document").focus();
  byId("request").dispatchEvent(new Event("input"));
}

function draw() {
  const fields = documents.map(({ id, box }, index) => {
    const name = (box.ariaLabel = documentName(id ?? index));
    const removal = Object.assign(button(".link", () => remove(index), "Remove"), { ariaLabel: `Remove ${name}` });
    return el("div.field", el("div.caption", el("span.hint", name), removal), box);
  });
  fill(byId("documents"), fields);
}

byId("add-document").onclick = () => {
  documents.push(boxed(""));
  draw();
  documents.at(-1).box.focus();
};
