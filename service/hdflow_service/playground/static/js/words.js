// What the service's codes mean, for a person. A code that is not listed here is shown by its name.

export const MODES = {
  auto: "Answers as soon as cheap evidence suffices, and thinks longer when it does not.",
  hybrid: "HDFlow: thinks fast, verifies, and turns to a team of experts if that fails.",
  eop: "EOP: independent trials in words and in Python, evaluated and put to a vote.",
  direct: "One call, with the problem passed to the model as it is.",
  fast: "One chain of thought.",
  slow: "HDFlow's workflow: the model designs a team of experts, and runs it.",
};

export const named = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll(/[-_]/g, " ");
const wording = (known) => (code) => (Object.hasOwn(known, code) ? known[code] : named(code));

// A job that "succeeded" may have a wrong answer, or none.
export const statusName = wording({ succeeded: "Finished" });

export const RUNGS = ["The preset's classifier", "Short trials", "More trials and thinking", "The larger model"];

export const NOT_FOUND = "The documents do not say";

export const METHODS = {
  reading: "One scored call",
  read: "First reading",
  reread: "Second reading",
  chain: "Step by step",
  plain: "In plain words",
  direct: "Direct reply",
  narrated: "Program that explains itself",
  calculation: "Calculation in Python",
  algebra: "Equations solved in Python",
  search: "Search in Python",
  program: "Program in Python",
  thinking: "The model's own thinking",
  thought_out_program: "Thinking, then a program",
  workflow: "Team of experts",
  classifier: "The preset's classifier",
  code: "Code for the tests",
  turn: "Tool calls",
  thought_out_turn: "Thinking, then tool calls",
};
const LARGER = "larger_";

export const methodName = (code) =>
  code.startsWith(LARGER) ? `${methodName(code.slice(LARGER.length))}, larger model` : wording(METHODS)(code);

export const trialName = wording({
  fast: "Fast trial",
  triage: "Sorting the request",
  direct: "Direct reply",
  confirm: "Confirming",
  sift: "Searching the documents",
});

export const STAGES = {
  triage: "Sort the request",
  read: "Read the answer",
  confirm: "Confirm a value",
  sift: "Look through a part of the documents",
  direct: "Reply",
  reply: "Write the reply",
  fast: "Work step by step",
  trial: "Work it out",
  verify: "Check its own answer",
  reflect: "Break the problem down",
  design: "Design the team",
  expert: "Expert",
  program: "Write a program",
  repair: "Repair the program",
  review: "Sum up",
  judge: "Judge the team's answer",
  pick: "Pick the best",
  debug: "Find the fault",
  refine: "Correct it",
  aggregate: "Evaluate",
  formulate: "Restate",
};

export const stageName = wording(STAGES);

/** A document goes by its id, or else by its index. People count from 1. */
export const documentName = (name) => (typeof name === "number" ? `Document ${name + 1}` : name);

export const fieldName = (path) => path.map((key) => (typeof key === "number" ? key + 1 : key)).join(" › ");

export const routeReason = wording({
  requested: "The mode asks for it",
  classifier: "The preset's classifier answered, with no call to the model",
  first_try: "A first try",
  scored: "One call read the answer",
  no_answer: "The trial gave no answer",
  methods_agreed: "Different methods agreed",
  no_agreement: "The first trials did not agree enough",
  low_confidence: "The first trials agreed, but the confidence was too low",
  thinking_requested: "You asked for the model's own thinking",
  survey: "Every method is tried, for calibration",
  nothing_to_gain: "More trials were unlikely to change the answer",
  precedent: "More trials seldom changed the answer to similar problems",
  no_single_answer: "The request has no single answer",
  needs_a_program: "A file is too large to show, or a number has to be worked out",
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

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Rounded down, and never a certainty. */
export const percent = (chance) => (chance < 0.01 ? "under 1%" : `${Math.min(99, Math.floor(100 * chance + 1e-9))}%`);

/** A measured share, rounded down. */
export const share = (part) => `${Math.floor(1000 * part + 1e-6) / 10}%`;

export const clock = (seconds) => (seconds < 60 ? `${Math.floor(seconds)} s` : duration(Math.floor(seconds)));

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
  return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
}
