// The texts that an answer rests on, with its evidence marked.

import { el, fill, scroller } from "./dom.js";
import { exact, verbatim } from "./prose.js";
import { documentName } from "./words.js";

const DOCUMENTS_OPEN_AT_FIRST = 2;
const GLIMPSE_CHARACTERS = 120;

export class Sources {
  /** By the name that evidence gives each: a document's id or index, or null for the problem. */
  #texts = new Map();
  #marks = [];

  constructor({ problem, documents }) {
    this.problem = this.#box(null, problem, exact("div", problem, "problem"));
    this.problem.classList.add("problem");
    const folds = (documents ?? []).map((each, index) => {
      const [name, text] = [each.id ?? index, each.text ?? each];
      const summary = el("summary", documentName(name), el("span.glimpse", text.slice(0, GLIMPSE_CHARACTERS)));
      const details = el("details.fold", summary, this.#box(name, text, verbatim("div", text)));
      return Object.assign(details, { open: documents.length <= DOCUMENTS_OPEN_AT_FIRST });
    });
    this.documents = folds.length > 0 && el("div.documents", folds);
  }

  /** Marks the evidence of a result. The whole answer's has the pointer "". */
  mark({ evidence, fields }) {
    const owners = [["", { evidence }], ...Object.entries(fields ?? {})];
    const places = owners.flatMap(([pointer, { evidence }]) => (evidence ?? []).map((each) => ({ ...each, pointer })));
    for (const [name, inText] of Map.groupBy(places, (place) => place.document)) {
      if (!this.#texts.has(name)) continue;
      const { text, box } = this.#texts.get(name);
      fill(box, fill(verbatim("div", text), this.#marked(text, inText)));
      box.closest("details")?.setAttribute("open", "");
    }
    this.point("");
  }

  /** Picks out one field's evidence, and scrolls its text to it. The page stays where it is. */
  point(pointer) {
    for (const { mark, pointers } of this.#marks) mark.classList.toggle("current", pointers.includes(pointer));
    const { mark } = this.#marks.find(({ pointers }) => pointers.includes(pointer)) ?? {};
    for (const box of [mark?.closest(".text"), mark?.closest(".documents")].filter(Boolean)) {
      const [inner, outer] = [mark.getBoundingClientRect(), box.getBoundingClientRect()];
      const isHidden = inner.top < outer.top || inner.bottom > outer.bottom;
      if (isHidden) box.scrollTop += inner.top - outer.top - outer.height / 3;
    }
  }

  #box(name, text, shown) {
    const box = scroller("div.text", shown);
    this.#texts.set(name, { text, box });
    return box;
  }

  /** Places may overlap, so the text is cut wherever one starts or ends. */
  #marked(text, places) {
    const characters = [...text]; // Evidence counts code points, and a string counts UTF-16 units.
    const edges = new Set([0, characters.length, ...places.flatMap(({ start, end }) => [start, end])]);
    const cuts = [...edges].sort((one, other) => one - other);
    return cuts.slice(1).map((to, index) => {
      const part = characters.slice(cuts[index], to).join("");
      const pointers = places.filter(({ start, end }) => start < to && to <= end).map(({ pointer }) => pointer);
      if (!pointers.length) return part;
      this.#marks.push({ mark: el("mark", part), pointers });
      return this.#marks.at(-1).mark;
    });
  }
}
