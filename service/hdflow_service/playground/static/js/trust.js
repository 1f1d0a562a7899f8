// How far an answer can be trusted: what accepted it, how likely it is to be right, and where it came from.

import { el } from "./dom.js";
import { percent, RUNGS } from "./words.js";

const LIKELY = 0.8;
const DOUBTFUL = 0.5;

export function grade({ verified_by, warnings }, request) {
  const yours = request.tests ? "your tests" : "your check";
  if (verified_by === "check") return el("span.chip.marked.good", `Passed ${yours}`);
  if (warnings?.some(({ code }) => code === "check_failed")) return el("span.chip.marked.bad", `Failed ${yours}`);
  if (request.check || request.tests) return el("span.chip.marked.bad", `Did not pass ${yours}`);
  if (verified_by === "agreement") return el("span.chip.busy", "Different methods agree");
  if (verified_by === "self") return el("span.chip.warn", "Only the model's own word");
  return el("span.chip", "Not checked");
}

export function facts({ confidence, rung, model }) {
  const fact = (name, ...value) => el("div", el("dt", name), el("dd", ...value));
  return el(
    "dl.trust",
    fact("Confidence", typeof confidence === "number" ? gauge(confidence) : el("span.hint", "No estimate")),
    rung && fact(`Rung ${rung} of ${RUNGS.length}`, ladder(rung), RUNGS[rung - 1]),
    model && fact("Model", Object.assign(el("span.model", model), { title: model })),
  );
}

function gauge(confidence) {
  const bar = el("div.meter");
  bar.style.width = `${100 * confidence}%`;
  const tone = confidence >= LIKELY ? "busy" : confidence >= DOUBTFUL ? "warn" : "bad";
  const words = Object.assign(el("span", percent(confidence)), { title: "The estimated chance that it is right" });
  return [el(`div.gauge.${tone}`, bar), words];
}

function ladder(rung) {
  const steps = RUNGS.map((_, index) => el(index < rung ? "i.climbed" : "i"));
  return Object.assign(el("span.ladder", steps), { ariaHidden: "true" });
}
