// What a job came to.

import { el, fold, scroller } from "./dom.js";
import { sourceCode } from "./program.js";
import { prose, shortAnswer } from "./prose.js";
import { failure, warning } from "./trouble.js";
import { facts, grade } from "./trust.js";

const LONGEST_HEADLINE = 32;
const LATEX_SYNTAX = /\\[a-z]+|[{}$]/gi;
const TOO_MANY_DIGITS = /\d{16}/;

export const waiting = (words) => [el("h3", "Answer"), el("p.waiting", words)];

export function answer(result, request) {
  if (result.error) return failure(result);
  if (result.status === "cancelled") return waiting("None, since the job was cancelled");
  const stopped = result.stopped_by && el("span.chip.warn", `Stopped by the ${result.stopped_by}`);
  const working = () => scroller("div.text.working", prose(result.explanation));
  const warnings = (result.warnings ?? []).map(warning);
  if (result.answer === null) {
    const headline = el("div.headline", el("p.waiting", "No answer was found"), stopped);
    return [el("h3", "Answer"), headline, ...warnings, result.explanation && working()];
  }
  const headline = el("div.headline", stated(result, request), grade(result, request), stopped);
  return [el("h3", "Answer"), headline, facts(result), ...warnings, result.explanation && fold("Working", working)];
}

function stated({ answer, value }, request) {
  if (request.tests) return sourceCode(answer);
  // A browser would round such a number when it lays the value out.
  if (value instanceof Object && TOO_MANY_DIGITS.test(answer)) return sourceCode(answer);
  if (value instanceof Object) return sourceCode(JSON.stringify(value, null, 2));
  const isLong = answer.replace(LATEX_SYNTAX, "").length > LONGEST_HEADLINE || answer.includes("\n");
  return shortAnswer(isLong ? "div.answer.long" : "div.answer", answer);
}
