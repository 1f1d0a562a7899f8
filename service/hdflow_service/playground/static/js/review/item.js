// One answer under review, beside the text that it came from.

import * as api from "../api.js";
import { button, complain, el, fill, fold, scroller } from "../dom.js";
import { isSame, leaves, parseAsSpelt, pretty, recordOf, textOf } from "../json.js";
import { prose } from "../prose.js";
import { Sources } from "../sources.js";
import { decision, gauge } from "../trust.js";
import { fieldName, NOT_FOUND } from "../words.js";
import { Field } from "./field.js";
import { allowedAt } from "./schema.js";

const KEYS = [
  ["Enter", "confirm"],
  ["↑ ↓", "other values"],
  ["Esc", "reset"],
  ["Ctrl+Enter", "confirm all"],
  ["PgDn", "skip"],
  ["PgUp", "back"],
];

export class ItemView {
  #slots = el("div.slots");
  #fault = Object.assign(el("p.error"), { role: "alert" });
  #saved = el("span");
  #asJson = button(".link", () => this.#editAsJson(), "Edit as JSON");
  #item;
  #sources;
  #given;
  #onSaved;
  #isSending = false;
  /** Each with the path of its value in the answer. */
  #fields;

  isSaved = false;

  constructor(item, preset, onSaved) {
    if (!item.documents.length) item.documents = preset.request.documents ?? [];
    [this.#item, this.#onSaved, this.#sources] = [item, onSaved, new Sources(item)];
    const isJson = Boolean(preset.answer_schema) || item.value !== null;
    const read = (answer) => (isJson && !preset.labels?.includes(answer) ? valueOf(answer) : answer);
    // Null is "the documents do not say", and undefined is no answer at all.
    this.#given = item.answer === null ? (item.found === false ? null : undefined) : read(item.answer);
    const isRecord = isJson && recordOf(item.answer) !== undefined;
    this.#show(isRecord ? this.#parts(preset.answer_schema) : [this.#whole(preset, isJson, read)]);
    this.#asJson.hidden = !isRecord;
    this.#sources.mark(item);
    const why = item.decision === "accept" ? el("span.chip.busy", "Accepted: a random audit") : decision(item);
    const text = el("div.asked", el("h3", "Text"), this.#sources.problem, this.#sources.documents);
    const form = el(
      "form",
      el("div.caption", el("h3", "Answer"), why, this.#saved, gauge(item.confidence)),
      this.#slots,
      this.#fault,
      el("div.actions", el("button.primary", "Save")),
      el(
        "div.others",
        button(".link", () => this.#save({ correct: false }), "Wrong, but I cannot correct it"),
        item.documents.length && this.#given !== null && button(".link", () => this.#save({ answer: null }), NOT_FOUND),
        this.#asJson,
      ),
      item.explanation && fold("Working", () => scroller("div.text", prose(item.explanation))),
    );
    form.onsubmit = (event) => (event.preventDefault(), this.#confirmAll());
    this.#slots.onkeydown = (event) => this.#press(event);
    const keys = el("p.keys.hint", KEYS.map(([key, does]) => el("span", el("kbd", key), does)));
    this.element = el("article.item", el("div.sheet.card", text, form), keys);
  }

  focus() {
    this.#fields[0].field.focus();
  }

  #parts(schema) {
    const { fields, candidates } = this.#item;
    const rivals = candidates.flatMap(({ answer }) => leaves(recordOf(answer)));
    return leaves(this.#given).map(({ path, pointer, value }) => {
      const { confidence, alternatives = rivals.filter((each) => each.pointer === pointer) } = fields[pointer] ?? {};
      const allowed = allowedAt(schema, path);
      return { path, pointer, name: fieldName(path), value, confidence, alternatives, allowed, spell: textOf };
    });
  }

  #whole({ labels, answer_schema }, isJson, read) {
    const { candidates, documents } = this.#item;
    // Among the candidates, "no answer" is a sentence. As feedback it must be null.
    const meant = (answer) => (documents.length && answer === `${NOT_FOUND}.` ? null : read(answer));
    const asText = { types: ["string"], members: labels ?? [], isClosed: Boolean(labels) };
    return {
      name: labels ? "Label" : "Value",
      value: this.#given,
      alternatives: candidates.map(({ answer, confidence }) => ({ value: meant(answer), confidence })),
      allowed: isJson ? allowedAt(answer_schema, []) : asText,
      spell: (value) => (value === null && documents.length ? NOT_FOUND : textOf(value)),
    };
  }

  /** For what no field can say: an item too many, or a field that is missing. */
  #editAsJson() {
    const value = this.#value();
    if (value === undefined) return;
    const allowed = { types: ["object", "array"], members: [] };
    this.#show([{ name: "JSON", value, allowed, spell: pretty }]);
    this.#slots.classList.add("json");
    this.#asJson.hidden = true;
    this.focus();
  }

  #show(parts) {
    this.#fields = parts.map(({ path = [], pointer = "", ...part }) => {
      const field = new Field(part);
      field.element.addEventListener("focusin", () => this.#sources.point(pointer));
      return { field, path };
    });
    fill(this.#slots, this.#fields.map(({ field }) => field.element));
  }

  #press(event) {
    const isForAll = event.ctrlKey || event.metaKey;
    const isNewLine = event.shiftKey || (this.#slots.classList.contains("json") && !isForAll);
    if (event.key !== "Enter" || isNewLine || event.isComposing) return;
    event.preventDefault();
    if (event.repeat) return; // A key that is held down must not confirm what nobody has read.
    const at = this.#fields.findIndex(({ field }) => field.element.contains(event.target));
    if (isForAll || at === this.#fields.length - 1) this.#confirmAll();
    else if (this.#fields[at].field.confirm() !== undefined) this.#fields[at + 1].field.focus();
  }

  /** The answer as the fields have it, unless one of them is at fault. */
  #value() {
    const root = { answer: this.#given instanceof Object ? parseAsSpelt(JSON.stringify(this.#given)) : null };
    for (const { field, path } of this.#fields) {
      const [keys, value] = [["answer", ...path], field.confirm()];
      if (value === undefined) return undefined;
      keys.slice(0, -1).reduce((part, key) => part[key], root)[keys.at(-1)] = value;
    }
    return root.answer;
  }

  #confirmAll() {
    const answer = this.#value();
    if (answer !== undefined) this.#save(isSame(answer, this.#given) ? { correct: true } : { answer });
  }

  async #save(feedback) {
    if (this.#isSending) return;
    this.#isSending = true;
    fill(this.#fault);
    try {
      await api.giveFeedback(this.#item.id, feedback);
      this.isSaved = true;
      const said = "answer" in feedback ? "corrected" : feedback.correct ? "right" : "wrong";
      fill(this.#saved, el("span.chip", `Saved as ${said}`));
      this.#onSaved(this);
    } catch (error) {
      complain(this.#fault, `Not saved. ${error.message}`);
    }
    this.#isSending = false;
  }
}

/** An answer that should be JSON, and is not, is its text. */
function valueOf(answer) {
  try {
    return parseAsSpelt(answer);
  } catch {
    return answer;
  }
}
