import { button, el, fill, fold, scroller } from "./dom.js";
import { counted, duration, runStatus } from "./words.js";

const LINES_AT_FIRST = 15;
const KEYWORDS =
  "and as assert break class continue def elif else except False finally for from if import in is lambda None not " +
  "or pass raise return True try while with yield";
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>"""[^]*?(?:"""|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)/,
    /(?<number>\b\d[\d_.]*)/,
    new RegExp(String.raw`(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`),
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** A program and what it printed. Its first paragraph is the worker's: imports, the check and the givens. */
export function programStep({ code, status, stdout, stderr, duration_s }) {
  const lines = code.trimEnd().split("\n");
  const added = lines.slice(0, Math.max(0, lines.indexOf("")));
  const skipped = added.length && added.length + 1;
  const complaints = stderr.trimEnd().split("\n");
  const printed = stdout.trimEnd() || (!stderr && el("span.hint", "Nothing was printed."));
  return el(
    "div.step.program",
    added.length && fold(`${counted(added.length, "line")} added by the worker`, () => listing(added, 1)),
    listing(lines.slice(skipped), skipped + 1),
    el(
      "div.output",
      scroller("pre", printed, stderr && el("span.stderr", complaints.at(-1))),
      el(status === "ok" ? "span.chip" : "span.chip.marked.bad", `${runStatus(status)} · ${duration(duration_s)}`),
      complaints.length > 1 && fold("The whole error", () => scroller("pre.traceback", stderr)),
    ),
  );
}

export const sourceCode = (text, most) => el("div.program", listing(text.trimEnd().split("\n"), 1, most));

export const sourceLine = (text, line) => el("div.program", listing(text.split("\n").slice(line - 1, line), line));

/** The numbers are those of the whole program, as in its tracebacks. A long one says how much more there is. */
function listing(lines, first, most = LINES_AT_FIRST) {
  const shown = lines.length > most + 2 ? lines.slice(0, most) : lines;
  const numbers = el("pre.numbers", shown.map((_, index) => first + index).join("\n"));
  const code = scroller("div.listing", Object.assign(numbers, { ariaHidden: "true" }), coloured(shown.join("\n")));
  const unfold = () => fill(whole, listing(lines, first, Infinity)).querySelector(".listing").focus();
  const whole = el("div", code, shown !== lines && button(".link.more", unfold, `Show all ${lines.length} lines`));
  return whole;
}

function coloured(source) {
  const code = el("pre.code");
  let end = 0;
  for (const token of source.matchAll(TOKEN)) {
    const kind = Object.keys(token.groups).find((name) => token.groups[name]);
    code.append(source.slice(end, token.index), el(`span.${kind}`, token[0]));
    end = token.index + token[0].length;
  }
  code.append(source.slice(end));
  return code;
}
