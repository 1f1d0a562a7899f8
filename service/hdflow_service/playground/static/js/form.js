import * as api from "./api.js";
import { button, byId, el, fill, toast } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { attach, detach, encodedFiles } from "./files.js";
import { MODES } from "./words.js";

const REQUIREMENTS = ["check", "tests", "answer_schema"];
const TEXTS = ["problem", "check", "tests", "effort", "thinking"];
const NUMBERS = ["max_tokens", "min_confidence", "seed"];
const NAMES = [...TEXTS, ...NUMBERS, "answer_schema", "mode", "model", "rival"];

export const form = byId("request");
const inputs = form.elements;
/** The example that was picked last. */
let example = {};

/** What the form holds, as strings by name, without the empty ones. */
export const values = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));

/** The bodies for `POST /solve`: one, or two that differ in their mode or preset. */
export async function requests() {
  const given = values();
  const body = { problem: inputs.problem.value };
  for (const name of TEXTS) if (name in given) body[name] = given[name];
  for (const name of NUMBERS) if (name in given) body[name] = Number(given[name]);
  if (given.answer_schema) body.answer_schema = JSON.parse(given.answer_schema);
  const files = await encodedFiles();
  if (files.length) body.files = files;
  const ways = [given.model ? { model: given.model } : { mode: given.mode }];
  const { rival } = given;
  if (rival) ways.push(rival in MODES ? { mode: rival } : { model: rival.replace("preset ", "") });
  return ways.map((way) => ({ ...body, ...way }));
}

/** The values that would ask again for these jobs' requests. */
export function valuesOf([first, second]) {
  const presetOf = ({ model }) => (model && !model.match(/^hdflow(-\w+)?$/i) ? model : "");
  const given = { ...first, model: presetOf(first), thinking: first.thinking.replace("auto", "") };
  if (first.answer_schema) given.answer_schema = JSON.stringify(first.answer_schema, null, 2);
  if (second) given.rival = presetOf(second) ? `preset ${second.model}` : second.mode;
  return given;
}

export function restore(given) {
  form.reset();
  if (given.model) offer(given.model);
  if (given.rival?.startsWith("preset ")) offer(given.rival.replace("preset ", ""));
  for (const name of NAMES) if (name in given) inputs[name].value = given[name];
  example = Object.values(EXAMPLES).find(({ problem }) => problem === given.problem) ?? {};
  refresh();
}

/** A gateway that wants a key names no presets until it has one. */
export async function loadPresets() {
  for (const name of await api.patiently(api.presets).catch(() => [])) offer(name);
}

function offer(preset) {
  if ([...inputs.model.options].some(({ value }) => value === preset)) return;
  inputs.model.append(el("option", preset));
  inputs.rival.append(el("option", `preset ${preset}`));
  byId("preset-field").hidden = false;
}

function pick(picked) {
  detach(Object.keys(example.files ?? {}));
  example = picked;
  for (const name of ["problem", ...REQUIREMENTS]) inputs[name].value = picked[name] ?? "";
  attach(Object.entries(picked.files ?? {}).map(([name, text]) => new File([text], name)));
  byId("requirements").open = REQUIREMENTS.some((name) => name in picked);
  refresh();
}

function refresh() {
  dropUnseenExample();
  const preset = inputs.model.value;
  for (const radio of inputs.mode) radio.disabled = Boolean(preset);
  byId("mode-hint").textContent = preset ? `The preset ${preset} chooses the mode.` : MODES[inputs.mode.value];
  inputs.answer_schema.setCustomValidity(schemaFault(inputs.answer_schema.value));
  // Whatever a folded section will send is named on its heading.
  for (const section of form.querySelectorAll("details")) {
    const filled = [...section.querySelectorAll("[name]")].filter((input) => input.value.trim());
    fill(section.querySelector(".set"), filled.map((input) => el("span.chip.busy", input.labels[0].textContent)));
  }
}

/** An example's check belongs to the example's problem, and must not judge another from out of sight. */
function dropUnseenExample() {
  if (byId("requirements").open || inputs.problem.value === example.problem) return;
  for (const name of REQUIREMENTS.filter((name) => inputs[name].value === example[name])) {
    inputs[name].value = "";
    toast(`Removed the example's ${inputs[name].labels[0].textContent.toLowerCase()}`);
  }
}

function schemaFault(text) {
  try {
    JSON.parse(text.trim() || "{}");
    return "";
  } catch (error) {
    return `The schema must be JSON. ${error.message}`;
  }
}

Object.keys(MODES).forEach((mode, index) => {
  const radio = Object.assign(el("input"), { type: "radio", name: "mode", value: mode, defaultChecked: index === 0 });
  byId("modes").append(el("label", radio, mode));
  inputs.rival.append(el("option", mode));
});
byId("examples").append(...Object.entries(EXAMPLES).map(([name, each]) => button("", () => pick(each), name)));

form.addEventListener("input", refresh);
form.addEventListener("toggle", refresh, true);
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) form.requestSubmit();
});
