// What a job was asked, as the gateway has it. The form may have moved on since.

import { el, fold, scroller } from "./dom.js";
import { FILE_NAMES } from "./files.js";
import { sourceCode } from "./program.js";
import { prose } from "./prose.js";

// Without one of these, a problem keeps its own spacing, which may be that of a table or of code.
const MARKUP = /\$.*\$|\\[([]|```/;

export function asked({ request, files }) {
  const { problem, check, tests, answer_schema, thinking, effort, max_tokens, min_confidence, metadata } = request;
  const names = files.length ? files : (metadata[FILE_NAMES]?.split("/") ?? []);
  const settings = [
    thinking !== "auto" && `thinking ${thinking}`,
    effort && `${effort} effort`,
    min_confidence && `min confidence ${min_confidence}`,
    max_tokens && `max tokens ${max_tokens}`,
  ];
  const terms = [
    check && fold("Your check", () => sourceCode(check)),
    tests && fold("Your tests", () => sourceCode(tests)),
    answer_schema && fold("Your schema", () => sourceCode(JSON.stringify(answer_schema, null, 2))),
    ...[...names, ...settings].map((words) => words && el("span.chip", words)),
  ];
  const text = scroller("div.text.problem", MARKUP.test(problem) ? prose(problem) : problem);
  text.dir = "auto";
  return [el("h3", "Problem"), text, terms.some(Boolean) && el("div.terms", terms)];
}
