import { isLiteral } from "./answer.js";
import { CallView } from "./call.js";
import { el, fill } from "./dom.js";
import { GraphView } from "./graph.js";
import { programStep } from "./program.js";
import { gist } from "./prose.js";
import { toneOf, verdictChip } from "./verdict.js";
import { methodName, stageName, trialName } from "./words.js";

const TRIALS_OPEN_AT_FIRST = 2;

/** One line of work: a row that says where it stands, and opens on its steps. */
export class TrialView {
  #dot = el("span.dot");
  #method = el("span.hint");
  #gist = el("span.gist");
  #badge = el("span");
  #steps = el("div.steps");
  #writing = new Map();
  #lastCalls = new Map();
  #request;
  #graph;
  #verdict;

  constructor(name, request) {
    this.#request = request;
    const [, series, number] = name.match(/^(.*?)(?:-(\d+))?$/s);
    [this.series, this.number] = [series, Number(number ?? 0)];
    const summary = el("summary", this.#dot, el("strong", trialName(name)), this.#method, this.#gist, this.#badge);
    this.element = el("details.trial.card", summary, this.#steps);
    this.element.open = this.number <= TRIALS_OPEN_AT_FIRST && name !== "triage";
  }

  ask(asking) {
    const call = new CallView(asking);
    this.#steps.append(call.element);
    this.#writing.set(call, asking.stage);
    this.#lastCalls.set(asking.expert, call);
    this.#graph?.asked(asking.expert);
    this.#summarise();
    return call;
  }

  finish(call, event) {
    call.finish(event);
    this.#writing.delete(call);
    this.#graph?.answered(event);
    this.#summarise();
  }

  plan(plan) {
    this.#graph = new GraphView(plan, (expert) => this.#lastCalls.get(expert)?.reveal());
    this.#steps.append(this.#graph.element);
  }

  run(program) {
    // Experts work at once, so the last step may be another's.
    const author = this.#lastCalls.get(program.expert);
    if (author) author.giveWayTo(programStep(program));
    else this.#steps.append(programStep(program));
    this.#graph?.ran(program);
  }

  propose(attempt) {
    fill(this.#method, methodName(attempt.method) !== trialName(this.series) && methodName(attempt.method));
    fill(this.#gist, attempt.answer ? gist(attempt.answer, isLiteral(this.#request)) : el("span.hint", "No answer"));
    if (this.#verdict?.answer !== attempt.answer) this.#verdict = undefined;
    this.#summarise();
  }

  judge(verdict) {
    this.#verdict = verdict;
    // The model's own reasons are in its call, which stands just above.
    const reason = verdict.by !== "self" && verdict.reason && el("span.hint", verdict.reason);
    const judged = verdict.answer && gist(verdict.answer, isLiteral(this.#request));
    this.#steps.append(el("div.step.verdict", verdictChip(verdict, this.#request), judged, reason));
    this.#summarise();
  }

  interrupt() {
    for (const call of this.#writing.keys()) call.interrupt();
    this.#writing.clear();
    this.#graph?.interrupt();
    this.#summarise();
  }

  #summarise() {
    const [stage] = this.#writing.values();
    const verdict = this.#verdict;
    this.#dot.className = `dot ${stage ? "busy" : verdict ? toneOf(verdict) : ""}`;
    if (stage) fill(this.#badge, el("span.hint", `${stageName(stage)}…`));
    else fill(this.#badge, verdict && verdictChip(verdict, this.#request));
  }
}
