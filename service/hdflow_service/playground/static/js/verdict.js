import { el } from "./dom.js";
import { shortAnswer } from "./prose.js";
import { verdictName } from "./words.js";

/** Only the caller's check earns green, and a tick. */
export function toneOf({ by, passed }) {
  if (passed === null) return "warn";
  return passed ? ({ check: "good", agreement: "busy" }[by] ?? "") : "bad";
}

export const verdictChip = (verdict) => el(`span.chip.marked.${toneOf(verdict)}`, verdictName(verdict));

/** A verdict, as a step of its trial. The model's reasons are in its call, which stands just above. */
export function verdictStep(verdict) {
  const reason = verdict.by !== "self" && verdict.reason;
  return el(
    "div.step.verdict",
    verdictChip(verdict),
    verdict.answer && shortAnswer("span.value", verdict.answer),
    reason && el("span.hint", reason),
  );
}
