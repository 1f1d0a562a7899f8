// What the service's codes mean, for a person. A code that is not listed here is shown by its name.

export const MODES = {
  auto: "Answers as soon as cheap evidence suffices, and thinks longer when it does not.",
  hybrid: "HDFlow: thinks fast, verifies, and turns to a team of experts if that fails.",
  eop: "EOP: independent trials in words and in Python, evaluated and put to a vote.",
  direct: "One call, with the problem passed to the model as it is.",
  fast: "One chain of thought.",
  slow: "HDFlow's workflow: the model designs a team of experts, and runs it.",
};

const named = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll(/[-_]/g, " ");
const wording = (known) => (code) => (Object.hasOwn(known, code) ? known[code] : named(code));

// A job that "succeeded" may have a wrong answer, or none.
export const statusName = wording({ succeeded: "Finished" });

export const RUNGS = ["Short drafts", "More trials and thinking", "The larger model"];

export const methodName = wording({
  chain: "Step by step",
  plain: "In plain words",
  narrated: "Explained program",
  calculation: "Calculation",
  search: "Search by program",
  interleaved: "Words and code",
  thought_out_program: "Thinking, then a program",
  code: "Code for the tests",
  turn: "Tool calls",
  careful_turn: "Tool calls, with a reminder",
  thought_out_turn: "Thinking, then tool calls",
});

export const trialName = wording({ fast: "Fast attempt", triage: "Reading the request" });

export const stageName = wording({
  fast: "Chain of thought",
  triage: "Sort the request",
  trial: "Attempt",
  aggregate: "Evaluate",
  pick: "Pick the best",
  formulate: "Restate",
});

export const routeReason = wording({
  requested: "The mode asks for it",
  first_try: "A first try",
  no_answer: "The attempt gave no answer",
  methods_agreed: "Different methods agreed",
  no_agreement: "The first attempts did not agree enough",
  low_confidence: "The first attempts agreed, but the confidence was too low",
  thinking_requested: "You asked for the model's own thinking",
  survey: "Every method is tried, for calibration",
  nothing_to_gain: "More trials were unlikely to change the answer",
  no_single_answer: "The request has no single answer",
  needs_a_program: "A file is too large to show, so it needs a program",
  tools: "The request has tools",
  images: "The request has an image",
  no_problem: "The request has no message from the user",
  check_passed: "The check passed",
  check_failed: "The check failed",
  verdict_passed: "The model accepted its answer",
  verdict_failed: "The model rejected its answer",
  verdict_unreadable: "The verdict could not be read",
});

export const planSource = wording({
  written: "Designed by the model",
  schema: "Designed by the model at a second try, under a JSON schema",
  fallback: "The stock team, since the model's plans were unusable",
});

export const finishReason = wording({ length: "Cut short", repetition: "Repeated itself", stop: "", tool_calls: "" });

export const runStatus = wording({ ok: "Ran", error: "Failed", timeout: "Out of time", memory: "Out of memory" });

const judge = wording({ self: "Self-check" });

export function verdictName({ by, passed }) {
  if (by === "agreement" && passed !== null) return passed ? "Agreed" : "No agreement";
  return `${judge(by)} ${passed === null ? "unreadable" : passed ? "passed" : "failed"}`;
}

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Rounded down, and never a certainty. */
export const percent = (chance) => (chance < 0.01 ? "under 1%" : `${Math.min(99, Math.floor(100 * chance + 1e-9))}%`);

export const clock = (seconds) => (seconds < 60 ? `${Math.floor(seconds)} s` : duration(Math.floor(seconds)));

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
  return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
}
