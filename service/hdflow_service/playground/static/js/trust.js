// How far an answer can be trusted: what accepted it, how likely it is to be right, and where it came from.

import { el } from "./dom.js";
import { readFault } from "./verdict.js";
import { named, percent, RUNGS } from "./words.js";

const LIKELY = 0.8;
const DOUBTFUL = 0.5;
const DECISIONS = { accept: ["busy", "Accepted"], review: ["warn", "Needs review"] };

export function grade({ verified_by, scoring, rung }, request, verdict) {
  const yours = `your ${["tests", "check"].filter((name) => name in request).join(" and ")}`;
  if (verified_by === "check") return el("span.chip.marked.good", `Passed ${yours}`);
  if (verdict?.passed === false) {
    const { judge, mishap } = readFault(verdict.reason);
    if (mishap) return el("span.chip.warn", `Your ${judge} ${mishap}`);
    const after = judge === "check" && "tests" in request && ", after passing your tests";
    return el("span.chip.marked.bad", `Failed your ${judge}`, after);
  }
  if (request.check || request.tests) return el("span.chip.marked.bad", `Did not pass ${yours}`);
  if (verified_by === "agreement") return el("span.chip.busy", "Different methods agree");
  if (verified_by === "self") return el("span.chip.warn", "Only the model's own word");
  // A scored answer rests on its confidence alone.
  return !scoring && rung !== 0 && el("span.chip", "Not checked");
}

export function decision({ decision }) {
  const [tone, words] = DECISIONS[decision] ?? ["", decision && named(decision)];
  return words && el(`span.chip.${tone}`, words);
}

export const fact = (name, ...value) => el("div", el("dt", name), el("dd", ...value));

export function facts({ confidence, rung, model, preset, preset_version, scoring }) {
  const climbed = scoring && rung === 1 ? "One scored reply" : RUNGS[rung];
  return el(
    "dl.trust",
    fact("Confidence", gauge(confidence)),
    climbed && fact(`Rung ${rung} of ${RUNGS.length - 1}`, ladder(rung), climbed),
    model && fact("Model", Object.assign(el("span.model", model), { title: model })),
    preset && fact("Preset", preset, preset_version && el("span.hint", `version ${preset_version}`)),
  );
}

export function gauge(confidence) {
  if (typeof confidence !== "number") return el("span.hint", "No estimate");
  const bar = el("span.meter");
  bar.style.width = `${100 * confidence}%`;
  const tone = confidence >= LIKELY ? "busy" : confidence >= DOUBTFUL ? "warn" : "bad";
  const title = "The estimated chance that it is right";
  return Object.assign(el("span.chance", el(`span.gauge.${tone}`, bar), percent(confidence)), { title });
}

function ladder(rung) {
  const steps = RUNGS.slice(1).map((_, index) => el(index < rung ? "i.climbed" : "i"));
  return Object.assign(el("span.ladder", steps), { ariaHidden: "true" });
}
