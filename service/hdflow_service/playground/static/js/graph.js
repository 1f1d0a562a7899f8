import { button, el, fill, svg } from "./dom.js";
import { planSource } from "./words.js";

const NARROWEST_LAYER_PX = 170;
const TONES = { Working: "busy", Done: "good", Failed: "bad", Stopped: "warn" };

/** A workflow's experts, each with its state, and a line from each to those that wait for it. */
export class GraphView {
  #nodes = new Map();
  #edges = svg("svg");
  #canvas;

  constructor({ experts, source }, onPick) {
    for (const expert of experts) {
      const state = el("span.status");
      const kind = el("span.hint", expert.kind === "tool" ? "Python" : "LLM");
      const parts = [el("strong", expert.name), el("span.role", expert.role), el("span.foot", state, kind)];
      const element = button(".expert", () => onPick(expert.name), parts);
      element.title = [expert.role, ...expert.depends_on.map((name) => `After ${name}.`)].join("\n");
      this.#nodes.set(expert.name, { expert, element, state });
      this.#set(expert.name, "Waiting");
    }
    const elementOf = (name) => this.#nodes.get(name).element;
    const layers = layersOf(experts).map((names) => el("div.layer", names.map(elementOf)));
    this.#edges.ariaHidden = "true";
    this.#canvas = el("div.graph", this.#edges, layers);
    this.element = el("figure.step.plan", this.#canvas, el("figcaption.hint", planSource(source)));
    // Drawing may change the size, which an observer must not do within its own frame.
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw(layers.length))).observe(this.#canvas);
  }

  asked(name) {
    this.#set(name, "Working");
  }

  /** A Python expert is not done until its program has run. */
  answered({ expert, finish_reason }) {
    if (finish_reason === "aborted") this.#set(expert, "Stopped");
    else if (this.#nodes.get(expert)?.expert.kind === "llm") this.#set(expert, "Done");
  }

  ran({ expert, status }) {
    this.#set(expert, status === "ok" ? "Done" : "Failed");
  }

  interrupt() {
    for (const [name, { state }] of this.#nodes) {
      if (state.textContent === "Working") this.#set(name, "Stopped");
      if (state.textContent === "Waiting") this.#set(name, "Not run");
    }
  }

  #set(name, state) {
    const node = this.#nodes.get(name);
    if (!node) return;
    node.element.className = `expert ${TONES[state] ?? ""}`;
    fill(node.state, el("span.dot"), state);
  }

  #draw(depth) {
    const across = this.#canvas.clientWidth >= depth * NARROWEST_LAYER_PX;
    this.#canvas.classList.toggle("across", across);
    const paths = [...this.#nodes.values()].flatMap(({ expert, element }) =>
      expert.depends_on.map((name) => svg("path", { d: arrow(this.#nodes.get(name).element, element, across) })),
    );
    fill(this.#edges, paths);
  }
}

/** Each expert stands as late as it can, which keeps lines short. The plan lists them in an order they can run in. */
function layersOf(experts) {
  const heights = new Map(experts.map(({ name }) => [name, 0]));
  for (const { name, depends_on } of experts.toReversed()) {
    for (const earlier of depends_on) heights.set(earlier, Math.max(heights.get(earlier), heights.get(name) + 1));
  }
  const layers = [];
  for (const [name, height] of heights) (layers[height] ??= []).push(name);
  return layers.reverse();
}

/** An SVG path. It is worked out along and beside the direction of flow, whichever that is. */
function arrow(from, to, across) {
  const box = ({ offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height }) =>
    across ? { start: x, end: x + width, side: y + height / 2 } : { start: y, end: y + height, side: x + width / 2 };
  const at = (along, side) => (across ? `${along} ${side}` : `${side} ${along}`);
  const [tail, head] = [box(from), box(to)];
  const [middle, tip] = [(tail.end + head.start) / 2 - 4, head.start - 2];
  return [
    `M${at(tail.end, tail.side)} C${at(middle, tail.side)} ${at(middle, head.side)} ${at(tip - 7, head.side)}`,
    `L${at(tip, head.side)}`,
    `M${at(tip - 4, head.side - 4)} L${at(tip, head.side)} L${at(tip - 4, head.side + 4)}`,
  ].join(" ");
}
