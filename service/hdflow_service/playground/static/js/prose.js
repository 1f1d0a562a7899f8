// Markdown and mathematics. The gateway reads them into a tree, of which only inert elements are built here.

import * as api from "./api.js";
import { el, fill } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const set = (names) => new Set(names.split(/\s+/));
const TAGS = set("p br hr h1 h2 h3 h4 h5 h6 strong em code pre blockquote ul ol li table thead tbody tr th td");
const MATH_TAGS = set(`math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup
  msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd`);
const ATTRIBUTES = set(`start display displaystyle scriptlevel mathvariant stretchy symmetric largeop movablelimits form
  lspace rspace minsize maxsize accent accentunder linethickness width notation`);
const MARKUP = /[\\$^_*`#|>]|^\s*(?:[-+]|\d+[.)])\s/m;
const ANSWER_MARKUP = /[\\$^_*`\n]/;

const answers = new Map();
const unrendered = new WeakMap();
// Most of a long job stays folded, so a text is sent only once it comes near the screen.
const observer = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => render(target)),
  { rootMargin: "100%" },
);

export const prose = (text) => passage("div", MARKUP.test(text), { text });

export const shortAnswer = (selector, text) => passage(selector, ANSWER_MARKUP.test(text), { text, is_answer: true });

function passage(selector, hasMarkup, request) {
  const element = Object.assign(el(`${selector}.prose`, request.text), { dir: "auto" });
  if (!hasMarkup) return element;
  if (request.is_answer && answers.has(request.text)) return show(element, answers.get(request.text));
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
  if (request.is_answer) answers.set(request.text, nodes);
  show(element, nodes);
}

function show(element, nodes) {
  element.classList.add("rendered");
  return fill(element, nodes.flatMap(build));
}

function build(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  if (!TAGS.has(tag) && !MATH_TAGS.has(tag)) return children.flatMap(build);
  const element = MATH_TAGS.has(tag) ? document.createElementNS(MATHML, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (ATTRIBUTES.has(name)) element.setAttribute(name, value);
  if (tag === "mtd") element.style.cssText = attributes.style ?? ""; // The converter's own alignment and rules.
  fill(element, children.flatMap(build));
  return tag === "math" ? el("span.formula", element) : element;
}
