// Failures, outages and warnings, as a sentence and a next step.

import { el, fold, scroller } from "./dom.js";
import { clock, counted } from "./words.js";

const FAILURES = {
  engine_error: ["The model's engine is not answering.", "Check that it is running, and look in its log."],
  engine_rejected: ["The model's engine refused the request.", "Its log says why. Check the worker's settings."],
  sandbox_error: ["The sandbox that runs Python is not answering.", "Check that it is running, and look in its log."],
  context_length_exceeded: ["The problem is too long for the model.", "Shorten it, or attach its data as a file."],
  invalid_check: ["Your check cannot be run.", "Correct it under “Check the answer”, and solve again."],
  invalid_schema: ["Your schema cannot be used.", "Correct it under “Check the answer”, and solve again."],
  invalid_file: ["A file cannot be read.", "Save it again, as CSV for example, and attach that."],
  deadline_exceeded: ["The time ran out before there was an answer.", "Solve again with a lower effort."],
  overloaded: ["The service is too busy to finish this in time.", "Wait a moment, and solve again."],
  too_many_tries: ["The workers kept dying on this job.", "Look in their logs, under this job's id."],
};
const UNKNOWN_FAILURE = ["The job failed.", "Solve again. If it fails again, look in the worker's log."];
const NEVER_TAKEN = ["No worker took the job in time.", "Check that the model's engine and a worker are running."];
const BAD_TESTS = ["Your tests cannot be run.", "Correct them under “Check the answer”, and solve again."];
const RAW = /\{\s*["']|<(?:!doctype|html)/i;

const explain = (code) => (Object.hasOwn(FAILURES, code) ? FAILURES[code] : UNKNOWN_FAILURE);

export function failure({ error, timing }) {
  const neverTaken = error.code === "deadline_exceeded" && timing.queued_s === null;
  const [cause, step] = neverTaken ? NEVER_TAKEN : error.param === "tests" ? BAD_TESTS : explain(error.code);
  return [el("p.cause.bad", cause), el("p", step), el("div.hint", message(error.message))];
}

/** Why a job is in the queue. Without `workers`, that is not known yet. */
export function delay({ workers, cause }, timeout_s) {
  const patience = el("p.hint", `The job goes on by itself if that is fixed within its limit of ${clock(timeout_s)}.`);
  if (cause) {
    const [what, step] = explain(cause.code);
    return [el("p.cause.warn", what), el("p", step), patience];
  }
  if (workers === 0) {
    const step = "Its engine is stopped or still loading, or no worker is running. A worker's /readyz says which.";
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
function message(text) {
  const at = text.search(RAW);
  const own = at < 0 ? text : text.slice(0, at).replace(/[\s:[]+$/, ".");
  const words = own.split("`").map((part, index) => (index % 2 ? el("code", part) : part));
  return [...words, at >= 0 && fold("Details", () => scroller("pre.raw", text.slice(at)))];
}
