// A job's votes and tokens. Both are counted from events while it runs, and taken from its result when it ends.

import { isLiteral } from "./answer.js";
import { el, fill } from "./dom.js";
import { gist } from "./prose.js";
import { count, counted, methodName, percent, stageName } from "./words.js";

const MOST_CHANCES = 6;

function meter(value, most, tone = "") {
  const bar = el(`div.meter.${tone}`);
  bar.style.width = `${(100 * value) / (most || 1)}%`;
  return el("td.measure", bar);
}

function head(title, ...columns) {
  return el("thead", el("tr", el("th", title), el("td"), columns.map((name) => el("th", name))));
}

export class VotesView {
  element = el("div.votes.card");
  /** The job's, which is known before its first event. */
  request;
  #attempts = new Map();

  /** A trial's later attempt replaces its earlier one. */
  cast(attempt) {
    if (attempt.answer === null) return;
    this.#attempts.set(attempt.trial, attempt);
    const groups = Map.groupBy(this.#attempts.values(), (each) => each.candidate ?? each.answer);
    const candidates = [...groups].map(([answer, attempts]) => ({
      answer,
      support: attempts.length,
      methods: [...new Set(attempts.map((each) => each.method))],
    }));
    this.#draw(candidates.sort((one, other) => other.support - one.support));
  }

  /** Scored answers differ in their chances, and others in their votes. */
  settle({ candidates, answer, scoring, rung }) {
    const byChance = (scoring || rung === 0) && candidates.every(({ confidence }) => confidence !== null);
    if (candidates.length) this.#draw(byChance ? candidates.slice(0, MOST_CHANCES) : candidates, answer, byChance);
  }

  #draw(candidates, winner, byChance) {
    const most = Math.max(...candidates.map((each) => each.support));
    if (candidates.length === 1 && most <= 1) return fill(this.element);
    const rows = candidates.map(({ answer, support, methods, verified_by, confidence }) => {
      const how = el("div.hint", !byChance && methods.map(methodName).join(", "));
      const name = el("td.name", el("div", gist(answer, isLiteral(this.request))), how);
      name.title = `${answer}\n${name.lastChild.textContent}`;
      const tone = answer !== winner ? "" : verified_by === "check" ? "good" : "busy";
      if (byChance) return el("tr", name, meter(confidence, 1, tone), el("td", percent(confidence)));
      return el("tr", name, meter(support, most, tone), el("td", count(support)));
    });
    fill(this.element, el("table", head("Answers found", byChance ? "Chance" : "Trials"), el("tbody", rows)));
  }
}

export class TokensView {
  element = el("div.tokens.card");
  total = el("span");
  #stages = new Map();

  charge({ stage, usage }) {
    this.#stages.set(stage, sum([usage, this.#stages.get(stage) ?? sum([])]));
    this.#draw();
  }

  settle(usage) {
    this.#stages = new Map(Object.entries(usage.by_stage));
    this.#draw();
  }

  #draw() {
    if (!this.#stages.size) return fill(this.element);
    const spent = [...this.#stages.values()];
    const most = Math.max(...spent.map((each) => each.completion_tokens));
    const figures = (tokens) => [el("td", count(tokens.completion_tokens)), el("td.hint", count(tokens.prompt_tokens))];
    const rows = [...this.#stages].map(([stage, tokens]) =>
      el("tr", el("td.name", stageName(stage)), meter(tokens.completion_tokens, most, "busy"), figures(tokens)),
    );
    const total = rows.length > 1 && el("tfoot", el("tr", el("td.name", "Total"), el("td"), figures(sum(spent))));
    fill(this.element, el("table", head("Tokens by stage", "Out", "In"), el("tbody", rows), total));
    fill(this.total, `${counted(sum(spent).completion_tokens, "token")} out`);
  }
}

function sum(counts) {
  const total = (name) => counts.reduce((soFar, each) => soFar + each[name], 0);
  return { completion_tokens: total("completion_tokens"), prompt_tokens: total("prompt_tokens") };
}
