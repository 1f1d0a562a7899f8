// What a job came to.

import { copyable } from "./copy.js";
import { button, el, fold, scroller } from "./dom.js";
import { hasParts, pretty, recordOf } from "./json.js";
import { apiKey, askForKey } from "./key.js";
import { sourceCode } from "./program.js";
import { exact, gist, prose, verbatim } from "./prose.js";
import { recordTable } from "./record.js";
import { breakage, failure, warning } from "./trouble.js";
import { decision, facts, gauge, grade } from "./trust.js";
import { NOT_FOUND } from "./words.js";

const LONGEST_HEADLINE = 32;
const LATEX_SYNTAX = /\\[a-z]+|[{}$]/gi;

export const waiting = (words) => [el("h3", "Answer"), el("p.waiting", words)];

/** Code, JSON, a label or a quotation is no formula, whatever it looks like. */
export const isLiteral = (request) => ["tests", "answer_schema", "labels", "documents"].some((name) => name in request);

/** `verdict` is the caller's check's or tests' on this answer. */
export function answer(result, request, verdict, sources) {
  if (result.error) return failure(result, request);
  if (result.status === "cancelled") return waiting("None, since the job was cancelled");
  const stopped = result.stopped_by && el("span.chip.warn", `Stopped by the ${result.stopped_by}`);
  const working = () => scroller("div.text.working", prose(result.explanation));
  const warnings = result.warnings.map(warning);
  if (result.answer === null && result.found !== false) {
    const headline = el("div.headline", el("p.waiting", "No answer was found"), decision(result), stopped);
    return [el("h3", "Answer"), headline, warnings, result.explanation && working()];
  }
  const title = "proposed_answer" in request ? "Proposed answer" : "Answer";
  const chips = [grade(result, request, verdict), decision(result), stopped];
  const [shown, below] = stated(result, request, sources);
  return [
    result.answer === null ? el("h3", title) : copyable(title, result.answer),
    el("div.headline", shown, chips),
    below,
    verdict?.passed === false && breakage(verdict.reason, request),
    facts(result),
    warnings,
    result.explanation && fold("Working", working),
  ];
}

/** The outcome in a few words, to stand beside another job's. */
export function briefly(result, request, verdict) {
  if (result.found === false) return [el("span.value", NOT_FOUND), gauge(result.confidence)];
  if (result.answer === null) return el("span.hint", "No answer");
  return [gist(result.answer, isLiteral(request)), gauge(result.confidence), grade(result, request, verdict)];
}

export function unseen(refusal) {
  const heading = el("p.cause.bad", "This job cannot be shown.");
  if (refusal.status !== 401 && refusal.status !== 404) return [heading, el("p", refusal.message)];
  if (refusal.status === 404 && !apiKey()) return [heading, el("p", "It has expired, or the link is incomplete.")];
  const cause = "A link opens only with the API key that made its job, and only until the job expires.";
  const fault = refusal.status === 404 ? "Your key has no such job." : "The page has no valid key.";
  return [heading, el("p", `${fault} ${cause}`), el("p", button(".small", () => askForKey(), "Enter a key"))];
}

/** The answer, and what stands below it. */
function stated(result, request, sources) {
  const { answer, value, fields } = result;
  if (answer === null) return [el("div.answer.long", NOT_FOUND)];
  if (request.tests) return [sourceCode(answer, Infinity)];
  const record = value instanceof Object && recordOf(answer);
  const json = () => sourceCode(pretty(record), Infinity);
  if (record && hasParts(fields)) return [recordTable(record, result, sources), fold("As JSON", json)];
  if (record) return [json()];
  const isLong = answer.replace(LATEX_SYNTAX, "").length > LONGEST_HEADLINE || answer.includes("\n");
  const selector = isLong ? "div.answer.long" : "div.answer";
  if (isLiteral(request)) return [verbatim(selector, answer)];
  return [exact(selector, answer, "answer"), el("code.written", answer)];
}
