import { el } from "./dom.js";
import { TrialView } from "./trial.js";
import { routeReason } from "./words.js";

/** A job's routes and trials, in order. It hands each event to the trial that it belongs to. */
export class Timeline {
  element = el("div.timeline");
  /** The job's, which is known before its first event. */
  request;
  #trials = new Map();
  #sinceMarker = [];
  #openCalls = new Map();
  #checks = new Map();
  #started = false;

  apply(event) {
    switch (event.type) {
      case "started":
        if (this.#started) this.#takeOver();
        this.#started = true;
        return;
      case "route":
        return this.#mark(event.route, `${event.route} route`, routeReason(event.reason));
      case "asking":
        return this.#openCalls.set(event.call, this.#trial(event.trial).ask(event));
      case "delta":
        return this.#openCalls.get(event.call)?.write(event);
      case "call": {
        // The `asking` and `delta` events of an ended job expire before its trace does.
        const trial = this.#trial(event.trial);
        trial.finish(this.#openCalls.get(event.call) ?? trial.ask(event), event);
        return this.#openCalls.delete(event.call);
      }
      case "plan":
        return this.#trial(event.trial).plan(event);
      case "program":
        return this.#trial(event.trial).run(event);
      case "attempt":
        return this.#trial(event.trial).propose(event);
      case "verdict":
        if (event.by === "check") this.#checks.set(event.answer, event);
        return this.#trial(event.trial).judge(event);
    }
  }

  /** What the caller's check and tests said of this answer. */
  checkOf(answer) {
    return this.#checks.get(answer);
  }

  /** Nothing is being written any more. */
  end() {
    for (const trial of this.#trials.values()) trial.interrupt();
    this.#openCalls.clear();
  }

  #takeOver() {
    this.end();
    this.#mark("warn", "Resumed", "A worker took the job over, and starts the unfinished calls anew");
  }

  #mark(tone, title, reason) {
    this.element.append(el(`p.marker.${tone}`, el("strong", title), el("span.hint", reason)));
    this.#sinceMarker = [];
  }

  #trial(name) {
    if (!this.#trials.has(name)) {
      const trial = new TrialView(name, this.request);
      // Trials that run together are first heard of in any order.
      const next = this.#sinceMarker.find((other) => other.series === trial.series && other.number > trial.number);
      this.element.insertBefore(trial.element, next?.element ?? null);
      this.#sinceMarker.splice(next ? this.#sinceMarker.indexOf(next) : Infinity, 0, trial);
      this.#trials.set(name, trial);
    }
    return this.#trials.get(name);
  }
}
