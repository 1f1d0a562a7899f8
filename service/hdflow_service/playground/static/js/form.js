// The form's entries: each control's text by its name, with `documents` and `files`. Empty ones are left out.

import * as api from "./api.js";
import { showDocuments, typedDocuments } from "./documents.js";
import { byId, el, fill } from "./dom.js";
import { attachedFiles, showFiles } from "./files.js";
import { isSame } from "./json.js";
import { apiKey } from "./key.js";
import { PRESET } from "./request.js";
import { counted, MODES } from "./words.js";

const [DEFAULT_MODE] = Object.keys(MODES);

export const form = byId("request");
const inputs = form.elements;

export function entries() {
  const texts = [...new FormData(form)].filter(([, text]) => text.trim());
  const lists = Object.entries({ documents: typedDocuments(), files: attachedFiles() });
  return Object.fromEntries([...texts, ...lists.filter(([, list]) => list.length)]);
}

/** Makes the form hold these entries and no others. A control that is right already keeps its caret. */
export function restore({ documents = [], files = [], ...texts }) {
  if (texts.model) offer(texts.model);
  if (texts.rival?.startsWith(PRESET)) offer(texts.rival.slice(PRESET.length));
  for (const input of form.querySelectorAll("[name]:not([type=radio])")) {
    if (input.value !== (texts[input.name] ?? "")) input.value = texts[input.name] ?? "";
  }
  inputs.mode.value = texts.mode in MODES ? texts.mode : DEFAULT_MODE;
  if (!isSame(documents, typedDocuments())) showDocuments(documents);
  showFiles(files);
  fill(byId("refusal"));
  refresh();
}

/** Someone who has given no key is not asked for one yet, and sees no presets if the gateway wants one. */
export async function loadPresets() {
  const presets = await api.patiently(() => api.presets(apiKey() ? {} : { key: "" })).catch(() => []);
  for (const { name } of presets) offer(name);
  byId("to-review").hidden = !presets.some(({ learn }) => learn);
}

function offer(preset) {
  if ([...inputs.model.options].some(({ value }) => value === preset)) return;
  inputs.model.append(el("option", preset));
  inputs.rival.append(el("option", PRESET + preset));
  byId("preset-field").hidden = false;
}

function refresh() {
  const preset = inputs.model.value;
  for (const radio of inputs.mode) radio.disabled = Boolean(preset);
  byId("mode-hint").textContent = preset ? `The preset ${preset} chooses the mode.` : MODES[inputs.mode.value];
  for (const input of [inputs.answer_schema, inputs.others]) input.setCustomValidity(objectFault(input));
  // Whatever a folded section will send is named on its heading.
  for (const section of form.querySelectorAll("details")) {
    const filled = [...section.querySelectorAll("[name]")].filter((input) => input.value.trim()).map(labelOf);
    const documents = section.contains(byId("documents")) && typedDocuments().length;
    const names = [...filled, documents && counted(documents, "document")];
    fill(section.querySelector(".set"), names.map((name) => name && el("span.chip.busy", name)));
  }
}

export const labelOf = (input) => input.labels[0].textContent;

function objectFault(input) {
  const name = `The ${labelOf(input).toLowerCase()}`;
  try {
    return JSON.parse(input.value.trim() || "{}") instanceof Object ? "" : `${name} must be a JSON object.`;
  } catch (error) {
    return `${name} must be JSON. ${error.message}`;
  }
}

for (const mode of Object.keys(MODES)) {
  const radio = Object.assign(el("input"), { type: "radio", name: "mode", value: mode });
  byId("modes").append(el("label", radio, mode));
  inputs.rival.append(el("option", mode));
}

form.addEventListener("input", refresh);
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) form.requestSubmit();
});
