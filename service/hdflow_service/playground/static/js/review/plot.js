// Precision against the share accepted, for each threshold, on a version's held-out rows.

import { el, fill, fold, svg } from "../dom.js";
import { share } from "../words.js";

const [WIDTH, HEIGHT] = [300, 200];
const [LEFT, RIGHT, TOP, BOTTOM] = [38, 284, 10, 164];
const STEPS = [0.01, 0.02, 0.05, 0.1, 0.25];
const MOST_STEPS = 5;
const TITLE = "Precision against the share accepted";
const COLUMNS = ["Threshold", "Accepted", "Right"];

const cellsOf = (point) => [String(point.threshold), share(point.share_accepted), share(point.precision)];

/** `required` is the preset's precision. */
export function plot({ curve, threshold }, required) {
  const lowest = Math.min(required ?? 0.99, ...curve.map(({ precision }) => precision));
  const step = STEPS.find((each) => 1 - lowest < MOST_STEPS * each);
  const steps = Math.min(Math.floor((1 - lowest) / step + 1e-9) + 1, 1 / step);
  const x = (accepted) => LEFT + accepted * (RIGHT - LEFT);
  const y = (precision) => TOP + ((1 - precision) / (steps * step)) * (BOTTOM - TOP);
  const rule = (level, kind) => svg("line", { class: kind, x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) });
  const text = (words, x, y, anchor) => fill(svg("text", { x, y, "text-anchor": anchor }), words);
  const dot = (point, kind, r) =>
    fill(
      svg("circle", { class: kind, cx: x(point.share_accepted), cy: y(point.precision), r }),
      fill(svg("title"), cellsOf(point).map((cell, index) => `${COLUMNS[index]} ${cell}`).join(", ")),
    );
  const levels = Array.from({ length: steps + 1 }, (_, index) => 1 - index * step);
  const inUse = threshold !== null && curve.findLast((point) => point.threshold >= threshold);
  const drawing = fill(
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": TITLE }),
    levels.map((level) => [rule(level, "grid"), text(share(level), LEFT - 6, y(level) + 3.5, "end")]),
    [0, 0.25, 0.5, 0.75, 1].map((accepted) => text(share(accepted), x(accepted), BOTTOM + 15, "middle")),
    text("Share accepted", x(0.5), HEIGHT - 4, "middle"),
    required && rule(required, "required"),
    svg("polyline", { points: curve.map((point) => `${x(point.share_accepted)},${y(point.precision)}`).join(" ") }),
    curve.map((point) => dot(point, "point", 3)),
    inUse && dot(inUse, "in-use", 4.5),
  );
  const legend = [required && el("span.required", "Required"), inUse && el("span.in-use", "Threshold in use")];
  return el("figure.plot", drawing, el("figcaption.hint", legend), fold("As a table", () => table(curve)));
}

function table(curve) {
  const row = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  return el("table", el("thead", row("th", COLUMNS)), el("tbody", curve.map((point) => row("td", cellsOf(point)))));
}
