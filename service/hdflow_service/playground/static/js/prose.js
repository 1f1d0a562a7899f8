// Markdown and mathematics. The gateway reads them into a tree, of which only inert elements are built here.

import * as api from "./api.js";
import { el, fill } from "./dom.js";
import { fitFormulas, formula } from "./formula.js";
import { counted } from "./words.js";

const TAGS = "p br hr h1 h2 h3 h4 h5 h6 strong code pre blockquote ul ol li table thead tbody tr th td".split(" ");
const MARKDOWN = /[\\$*`#|>]|^\s*(?:[-+]|\d+[.)])\s/m;
const LATEX = /\\|\$.*\$|\$\$|\^\{/;
const LAID_OUT = /\t|^ +\S|\S {3,}\S|```/m;

const answers = new Map();
const unrendered = new WeakMap();
// Most of a long job stays folded, so a text is sent only once it comes near the screen.
const observer = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => render(target)),
  { rootMargin: "100%" },
);

/** A model's working. */
export const prose = (text) => later(written("div.prose", text), MARKDOWN.test(text) && { text, kind: "prose" });

/** Every character as it is. Code and tables keep their columns. */
export const verbatim = (selector, text) => written(`${selector}.exact.${LAID_OUT.test(text) ? "mono" : ""}`, text);

/** The same, but for what is plainly mathematics. `kind` is "problem" or "answer". */
export const exact = (selector, text, kind) => later(verbatim(selector, text), LATEX.test(text) && { text, kind });

/** An answer in one line of a heading or a table. */
export function gist(answer, isLiteral) {
  const lines = answer.trim().split("\n");
  if (lines.length === 1) return isLiteral ? verbatim("span.value", answer) : exact("span.value", answer, "answer");
  const telling = lines.find((line) => /^(?:def|class|async) /.test(line)) ?? lines[0];
  return el("span.lines", el("code", telling), el("span.hint", counted(lines.length, "line")));
}

const written = (selector, text) => Object.assign(el(selector, text), { dir: "auto" });

function later(element, request) {
  if (!request) return element;
  if (request.kind === "answer" && answers.has(request.text)) return show(element, answers.get(request.text));
  unrendered.set(element, request);
  observer.observe(element);
  return element;
}

async function render(element) {
  observer.unobserve(element);
  const request = unrendered.get(element);
  // A text that is refused, as too long, stays as it was written.
  const nodes = await api.patiently(() => api.render(request)).catch(() => null);
  if (!nodes) return;
  if (request.kind === "answer") answers.set(request.text, nodes);
  show(element, nodes);
}

function show(element, nodes) {
  element.classList.add("rendered");
  return fitFormulas(fill(element, nodes.map(build)));
}

function build(node) {
  if (typeof node === "string") return node;
  const [tag, { start }, children] = node;
  if (tag === "math") return formula(node);
  return TAGS.includes(tag) ? Object.assign(el(tag, children.map(build)), start && { start }) : children.map(build);
}
