// From the form's entries to the bodies for `POST /solve`, and back from a job.

import { encoded } from "./files.js";
import { isSame, parseAsSpelt, pretty, textOf } from "./json.js";
import { MODES } from "./words.js";

export const PRESET = "preset ";
const DESCRIBED_BY = " | ";
const BUILT_IN = /^hdflow(-\w+)?$/i;
/** These say how a job was sent, or have controls of another kind. */
const APART = ["model", "mode", "files", "stream", "background", "metadata"];

// `read` gives a control's value for the request. `write` gives the control's text, or nothing if it cannot hold it.
const AS_IT_IS = { read: (entry) => entry, write: (value) => value };
const NUMBER = { read: Number, write: (value) => typeof value === "number" && String(value) };
const CONTROLS = {
  problem: AS_IT_IS,
  instructions: AS_IT_IS,
  labels: { read: readLabels, write: writeLabels },
  documents: AS_IT_IS,
  proposed_answer: { read: (text) => text.trim(), write: textOf },
  check: AS_IT_IS,
  tests: AS_IT_IS,
  answer_schema: { read: parseAsSpelt, write: pretty },
  thinking: AS_IT_IS,
  effort: AS_IT_IS,
  min_confidence: NUMBER,
  max_tokens: NUMBER,
  seed: NUMBER,
};

/** One body, or two that differ in their mode or preset. */
export async function bodiesOf(entries) {
  const { model, mode, rival, files, others = "{}" } = entries;
  const given = Object.keys(CONTROLS).filter((name) => name in entries);
  const body = Object.fromEntries(given.map((name) => [name, CONTROLS[name].read(entries[name])]));
  if (files) body.files = await Promise.all(files.map(encoded));
  const bodies = [{ ...parseAsSpelt(others), ...body, ...(model ? { model } : { mode }) }];
  if (!rival) return bodies;
  const way = rival in MODES ? { mode: rival } : { model: rival.slice(PRESET.length) };
  return [...bodies, { ...bodies[0], model: undefined, mode: undefined, ...way }];
}

/** The entries that would ask again for these jobs: what their caller gave, and nothing that a preset added. */
export function entriesOf([{ request, given, files }, second]) {
  const [entries, others] = [{ mode: request.mode, model: presetOf(request) }, {}];
  for (const name of given.filter((name) => name in request && !APART.includes(name))) {
    const entry = CONTROLS[name]?.write(request[name]);
    if (entry) entries[name] = entry;
    else others[name] = request[name];
  }
  if (entries.model && given.includes("mode")) others.mode = request.mode;
  if (Object.keys(others).length) entries.others = pretty(others);
  if (second?.request.problem === request.problem) {
    entries.rival = presetOf(second.request) ? PRESET + second.request.model : second.request.mode;
  }
  return { ...entries, files: files.map((name) => ({ name })) };
}

const presetOf = ({ model }) => (model && !BUILT_IN.test(model) ? model : "");

function readLabels(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  const pairs = lines.map((line) => {
    const [label, ...description] = line.split(DESCRIBED_BY);
    return [label.trim(), description.join(DESCRIBED_BY).trim()];
  });
  const labels = pairs.map(([label]) => label);
  // In an object, a label that is there twice would replace itself in silence. In a list, the gateway names it.
  const isList = pairs.every(([, description]) => !description) || new Set(labels).size < labels.length;
  return isList ? labels : Object.fromEntries(pairs);
}

function writeLabels(labels) {
  const lines = Array.isArray(labels) ? labels : Object.entries(labels).map((pair) => pair.filter(Boolean));
  const text = lines.map((line) => [line].flat().join(DESCRIBED_BY)).join("\n");
  return isSame(readLabels(text), labels) && text;
}
