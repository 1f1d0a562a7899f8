// What a preset has learnt, and how that is holding up.

import { el } from "../dom.js";
import { message } from "../trouble.js";
import { count, counted, share } from "../words.js";
import { plot } from "./plot.js";

export function status(preset) {
  const version = preset.versions.find(({ number }) => number === preset.version);
  const [tone, state] = stateOf(preset);
  const title = version ? `Version ${version.number}` : "No version yet";
  const plotted = typeof version?.classifier_threshold === "number" ? "Classifier's precision" : "Precision";
  const learnt = figures(
    ["Examples", preset.examples, count],
    ["Required precision", preset.precision, share],
    ["Classifier's threshold", version?.classifier_threshold, String],
    ["Model's threshold", version?.model_threshold, String],
    ["Certified precision", preset.bound, (bound) => `at least ${share(bound)}`],
  );
  const seen = figures(
    ["Answers", preset.served, count],
    ["Accepted", preset.share_accepted, share],
    [`Right in ${counted(preset.audits, "audit")}`, preset.audited_accuracy, share],
    ["Tokens an answer", preset.tokens, (tokens) => count(Math.round(10 * tokens) / 10)],
  );
  return [
    el(
      "section.card",
      el("div.caption", el("h2", title), el(`span.chip.${tone}`, state)),
      preset.reason && el(`div.notice.${tone}`, message(preset.reason)),
      learnt,
    ),
    version?.curve.length &&
      el(
        "section.card",
        el("div", el("h2", plotted), el("p.hint", `On ${counted(version.held_out, "held-out row")}`)),
        plot(version, preset.precision),
      ),
    el("section.card", el("h2", version ? "Since this version" : "So far"), seen),
  ];
}

function stateOf({ accepting, stopped }) {
  if (accepting) return ["busy", "Accepting"];
  return stopped ? ["bad", "Stopped"] : ["warn", "Not accepting"];
}

/** Each is a name, a figure and its wording. One that is not known is left out. */
function figures(...all) {
  const known = all.filter(([, figure]) => typeof figure === "number");
  return el("dl.figures", known.map(([name, figure, words]) => [el("dt", name), el("dd", words(figure))]));
}
