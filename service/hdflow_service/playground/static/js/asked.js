// What a job was asked, as the gateway has it. The form may have moved on since.

import { copyable } from "./copy.js";
import { el, fold, scroller } from "./dom.js";
import { pretty } from "./json.js";
import { sourceCode } from "./program.js";
import { verbatim } from "./prose.js";
import { counted } from "./words.js";

export function asked({ request, files }, sources) {
  const { problem, instructions, labels, check, tests, answer_schema } = request;
  const { thinking, effort, max_tokens, min_confidence } = request;
  const settings = [
    thinking !== "auto" && `thinking ${thinking}`,
    effort && `${effort} effort`,
    min_confidence && `min confidence ${min_confidence}`,
    max_tokens && `max tokens ${max_tokens}`,
  ];
  const text = (words) => () => scroller("div.text", verbatim("div", words));
  const written = fold("As written", text(problem));
  written.classList.add("written");
  const terms = [
    written,
    instructions && fold("Instructions", text(instructions)),
    labels && fold(counted(Object.keys(labels).length, "label"), text(listed(labels))),
    check && fold("Your check", () => sourceCode(check)),
    tests && fold("Your tests", () => sourceCode(tests)),
    answer_schema && fold("Your schema", () => sourceCode(pretty(answer_schema))),
    ...[...files, ...settings].map((words) => words && el("span.chip", words)),
  ];
  return [copyable("Problem", problem), sources.problem, sources.documents, el("div.terms", terms)];
}

function listed(labels) {
  const described = Array.isArray(labels) ? labels.map((label) => [label]) : Object.entries(labels);
  return described.map((pair) => pair.filter(Boolean).join(": ")).join("\n");
}
