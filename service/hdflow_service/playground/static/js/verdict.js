import { el } from "./dom.js";
import { named } from "./words.js";

// The worker's reasons, such as "the check raised KeyError: 'a' (line 3 of the check)".
const FAULT = /\bthe (?<judge>check|tests) (?:raised (?<error>.*)|ran out of (?<lacked>\w+)|did not)/s;
const PLACE = /\s*\(line (?<line>\d+) of the (?<source>check|tests|answer)\)/;

/** Which of the caller's check and tests said no, and how. A check that raises has not judged the answer at all. */
export function readFault(reason) {
  const { judge = "tests", error, lacked } = reason.match(FAULT)?.groups ?? {};
  const { line, source } = reason.match(PLACE)?.groups ?? {};
  const hasCrashed = Boolean(error) && !error.startsWith("AssertionError") && judge === "check";
  const mishap = hasCrashed ? "crashed" : lacked && `ran out of ${lacked}`;
  return { judge, mishap, error: error?.replace(PLACE, ""), line: Number(line), source };
}

/** Only the caller's check earns green, and a tick. */
export function toneOf({ by, passed }) {
  if (passed === null) return "warn";
  return passed ? ({ check: "good", agreement: "busy" }[by] ?? "") : "bad";
}

function verdictName({ by, passed, reason }, request) {
  if (by === "agreement" && passed !== null) return passed ? "Agreed" : "No agreement";
  if (by === "check" && passed) return request.tests ? "Tests passed" : "Check passed";
  if (by === "check") {
    const { judge, mishap } = readFault(reason);
    return `${named(judge)} ${mishap || "failed"}`;
  }
  return `${by === "self" ? "Self-check" : named(by)} ${passed === null ? "unreadable" : passed ? "passed" : "failed"}`;
}

export const verdictChip = (verdict, request) =>
  el(`span.chip.marked.${toneOf(verdict)}`, verdictName(verdict, request));
