// MathML from the gateway's tree, laid out so that a narrow screen shows all of it.

import { el, fill } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const TAGS = `math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup
  munder mover munderover mmultiscripts mprescripts mtable mtr mtd`.split(/\s+/);
const ATTRIBUTES = `displaystyle scriptlevel mathvariant stretchy symmetric largeop movablelimits form lspace rspace
  minsize maxsize accent accentunder linethickness width notation`.split(/\s+/);
const ENDS_A_LINE = /^[=<>≤≥≠≈≡→⇒⟹+−±×⋅,;]$/;
const LOW_LINE = "\u0332";
const LINES = { mover: "overline", munder: "underline" };
const SMALLEST_SCALE = 0.6;

/** A browser breaks no formula, so it is given in pieces, each of which ends in an operator. */
export function formula([, { display }, children]) {
  const pieces = [[]];
  for (const child of children) {
    const isInfix = child[0] === "mo" && ENDS_A_LINE.test(child[2].join("")) && pieces.at(-1).length;
    pieces.at(-1).push(child);
    if (isInfix) pieces.push([]);
  }
  const displaystyle = display === "block";
  const parts = pieces.filter((piece) => piece.length).map((piece) => build(["math", { displaystyle }, piece]));
  return el(displaystyle ? "span.formula.block" : "span.formula", parts);
}

function build(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  if (!TAGS.includes(tag)) return children.map(build);
  if (tag in LINES && children[1]?.[2]?.[0] === LOW_LINE) return lined(children[0], LINES[tag]);
  const element = document.createElementNS(MATHML, tag);
  for (const name of ATTRIBUTES) if (name in attributes) element.setAttribute(name, attributes[name]);
  if (tag === "mtd") element.style.cssText = attributes.style ?? ""; // The converter's own alignment and rules.
  return fill(element, children.map(build));
}

/** A border spans its digits in any font, where a stretched character may cover only one. */
function lined(base, side) {
  const element = build(["mrow", {}, [base]]);
  element.classList.add(side);
  return element;
}

/** A piece that is still too wide, such as a fraction, is set smaller. Past that, it scrolls. */
export function fitFormulas(passage) {
  const formulas = [...passage.querySelectorAll(".formula")];
  const fit = () => {
    for (const each of formulas) each.style.fontSize = "";
    const scales = formulas.map(({ clientWidth, scrollWidth }) => (scrollWidth ? clientWidth / scrollWidth : 1));
    scales.forEach((scale, index) => {
      if (scale < 1) formulas[index].style.fontSize = `${Math.max(0.97 * scale, SMALLEST_SCALE)}em`;
    });
  };
  // Fitting changes the size, which an observer must not do within its own frame.
  if (formulas.length) new ResizeObserver(() => requestAnimationFrame(fit)).observe(passage);
  return passage;
}
