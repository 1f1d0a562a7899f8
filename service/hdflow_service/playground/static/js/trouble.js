// Failures, outages and warnings, as a sentence and a next step.

import { el, fold, scroller } from "./dom.js";
import { sourceLine } from "./program.js";
import { readFault } from "./verdict.js";
import { clock, counted } from "./words.js";

const WHERE = "Check the worker's HDFLOW_MODEL, and that HDFLOW_MODEL_URL ends in /v1.";
const CORRECT = "under “Check the answer”, and solve again.";
const FAILURES = {
  engine_error: ["The model's engine is not answering.", "Check that it is running, and look in its log."],
  engine_rejected: ["The model's engine refused the request.", "Its log says why. Check the worker's settings."],
  sandbox_error: ["The sandbox that runs Python is not answering.", "Check that it is running, and look in its log."],
  context_length_exceeded: ["The problem is too long for the model.", "Shorten it, or attach its data as a file."],
  invalid_schema: ["Your schema cannot be used.", `Correct it ${CORRECT}`],
  invalid_file: ["A file cannot be read.", "Save it again, as CSV for example, and attach that."],
  deadline_exceeded: ["The time ran out before there was an answer.", "Solve again with a lower effort."],
  overloaded: ["The service is too busy to finish this in time.", "Wait a moment, and solve again."],
  too_many_tries: ["The workers kept dying on this job.", "Look in their logs, under this job's id."],
};
/** What an engine or a sandbox did answer, by the status in the worker's message. */
const ANSWERS = [
  [/engine answer\w+ 40[13]/, "The model's engine refused the worker's key.", "Set HDFLOW_MODEL_API_KEY to its key."],
  [/engine answer\w+ 404/, "The model's engine has no such model or address.", WHERE],
  [/engine lists no model/, "The model's engine lists no model.", WHERE],
  [/engine answer\w+ 429/, "The model's engine is too busy, or over its quota.", "Wait, or raise its limits."],
  [/engine answer\w+ 503/, "The model's engine is loading, or too busy.", "Wait a moment, or look in its log."],
  [/engine answer\w+ \d/, "The model's engine answered with an error.", "Its log says why."],
  [/engine's reply was cut off/, "The model's engine broke off its reply.", "Its log says why."],
  [/sandbox answered 40[13]/, "The sandbox refused the worker's token.", "Set HDFLOW_SANDBOX_TOKEN to its token."],
  [/sandbox (?:answered|cannot read)/, "The sandbox that runs Python answered with an error.", "Its log says why."],
];
const UNKNOWN_FAILURE = ["The job failed.", "Solve again. If it fails again, look in the worker's log."];
const NEVER_TAKEN = ["No worker took the job in time.", "Check that the model's engine and a worker are running."];
const RAW = /\{\s*["']|<(?:!doctype|html)/i;

function explain({ code, message, param }) {
  if (code === "invalid_check") {
    const isTests = (param ?? readFault(message).judge) === "tests";
    const what = param ? "cannot be run" : "broke on every answer";
    return [`Your ${isTests ? "tests" : "check"} ${what}.`, `Correct ${isTests ? "them" : "it"} ${CORRECT}`];
  }
  const answered = /^(engine|sandbox)_error$/.test(code) && ANSWERS.find(([sign]) => sign.test(message));
  if (answered) return answered.slice(1);
  return Object.hasOwn(FAILURES, code) ? FAILURES[code] : UNKNOWN_FAILURE;
}

export function failure({ error, timing }, request) {
  const neverTaken = error.code === "deadline_exceeded" && timing.queued_s === null;
  const [cause, step] = neverTaken ? NEVER_TAKEN : explain(error);
  const where = error.code === "invalid_check" && breakage(error.message, request);
  return [el("p.cause.bad", cause), el("p", step), where || el("div.hint", message(error.message))];
}

/** The line at which the caller's check or tests raised, and what they raised. */
export function breakage(reason, request) {
  const { error, line, source } = readFault(reason);
  if (!error || !line) return null;
  const place = el("p", el("strong", `Line ${line} of ${source === "answer" ? "the" : "your"} ${source}: `), error);
  return el("div.breakage", place, request[source] && sourceLine(request[source], line));
}

/** Why a job is in the queue. Without `workers`, that is not known yet. */
export function delay({ workers, cause }, timeout_s) {
  const patience = el("p.hint", `The job goes on by itself if that is fixed within its limit of ${clock(timeout_s)}.`);
  if (cause) {
    const [what, step] = explain(cause);
    return [el("p.cause.warn", what), el("p", step), patience];
  }
  if (workers === 0) {
    const step = "None is running, or its engine is stopped, loading or refusing it. A worker's /readyz says which.";
    return [el("p.cause.warn", "No worker is ready."), el("p", step), patience];
  }
  const behind = workers && el("p.hint", `It is in the queue for ${counted(workers, "worker")}.`);
  return [el("p.waiting", "Waiting for its turn…"), behind];
}

export const silence = () => [
  el("p.cause.warn", "The model has sent nothing for over a minute."),
  el("p", "An engine on a CPU may still be reading a long prompt. Otherwise it may hang: look in its log."),
];

export const warning = (notice) => el("div.notice.warn", message(notice.message));

/** The service's own words. Any body that they quote from another server is folded away. */
export function message(text) {
  const at = text.search(RAW);
  const own = at < 0 ? text : text.slice(0, at).replace(/[\s:[]+$/, ".");
  const words = own.split("`").map((part, index) => (index % 2 ? el("code", part) : part));
  return [...words, at >= 0 && fold("Details", () => scroller("pre.raw", text.slice(at)))];
}
