// One field under review: a box that holds its value, and below it the values that it might have instead.

import { el, fill } from "../dom.js";
import { isSame, parseAsSpelt } from "../json.js";
import { fieldValue } from "../record.js";
import { gauge } from "../trust.js";
import { percent } from "../words.js";

const MOST_CHOICES = 8;
let made = 0;

export class Field {
  #input = Object.assign(el("textarea"), { rows: 1, dir: "auto", spellcheck: false, autocapitalize: "off" });
  #list = Object.assign(el("ul.choices"), { role: "listbox", id: `choices-${++made}`, tabIndex: -1 });
  #fault = Object.assign(el("p.error"), { role: "alert" });
  #state = el("span.state");
  #given;
  #allowed;
  #spell;
  #choices;
  /** The choices on show, and the one that is meant. With none, the typed text is. */
  #shown = [];
  #chosen;

  /** `allowed` is from `allowedAt`. `spell` writes a value for the box. */
  constructor({ name, value, confidence, alternatives = [], allowed, spell }) {
    [this.#given, this.#allowed, this.#spell] = [value, allowed, spell];
    const possible = [...allowed.members, ...(allowed.types.includes("null") ? [null] : [])];
    const all = [{ value, confidence }, ...alternatives, ...possible.map((member) => ({ value: member }))];
    const distinct = Map.groupBy(all, (choice) => JSON.stringify(choice.value));
    distinct.delete(undefined);
    this.#choices = [...distinct.values()].map((same) => same.find((choice) => choice.confidence) ?? same[0]);
    Object.assign(this.#input, { role: "combobox", id: `field-${made}`, ariaAutoComplete: "list" });
    this.#input.setAttribute("aria-controls", this.#list.id);
    this.#list.ariaLabel = `Other values of ${name}`;
    this.#input.onfocus = () => this.#input.select();
    this.#input.oninput = () => this.#read();
    this.#input.onkeydown = (event) => this.#press(event);
    const label = Object.assign(el("label", name), { htmlFor: this.#input.id });
    const caption = el("div.caption", label, this.#state, typeof confidence === "number" && gauge(confidence));
    this.element = el("div.slot", caption, this.#input, this.#list, this.#fault);
    this.#reset();
  }

  focus() {
    this.#input.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** Marks it as looked at, and gives its value. If it has none, it says why, takes the focus and gives undefined. */
  confirm() {
    const { value, fault } = this.#chosen ?? this.#typed();
    fill(this.#fault, fault);
    if (fault) return void this.focus();
    if (this.#chosen) this.#choose(this.#chosen, this.#choices);
    this.#setState(isSame(value, this.#given) ? "Confirmed" : "Corrected");
    return value;
  }

  #typed() {
    const { types, isClosed } = this.#allowed;
    const text = this.#input.value.trim();
    if (isClosed) return { fault: "Choose one of the allowed values." };
    if (["", "null"].includes(text) && types.includes("null")) return { value: null };
    if (!text) return { fault: "Type the right value." };
    const isText = types.length ? types.includes("string") : typeof this.#given === "string";
    if (isText && (typeof this.#given === "string" || types.every((type) => ["string", "null"].includes(type)))) {
      return { value: text };
    }
    try {
      return { value: parseAsSpelt(text) };
    } catch (error) {
      if (isText || (!types.length && this.#given === null)) return { value: text };
      const isNumber = types.some((type) => ["number", "integer"].includes(type)) || typeof this.#given === "number";
      return { fault: isNumber ? "Type a number, such as 1234.5." : `This must be JSON. ${error.message}` };
    }
  }

  /** Where only some values are allowed, typing searches them. */
  #read() {
    const plain = (text) => text.toLowerCase().replaceAll(/[\s_-]+/g, " ").trim();
    const typed = plain(this.#input.value);
    const rank = ({ value }) => {
      const text = this.#spell(value);
      const signs = [text === this.#input.value, plain(text) === typed, plain(text).startsWith(typed)];
      return [...signs, typed.split(" ").every((word) => plain(text).includes(word))].indexOf(true);
    };
    const matches = () => this.#choices.filter((each) => rank(each) >= 0).sort((one, other) => rank(one) - rank(other));
    this.#shown = this.#allowed.isClosed ? matches() : this.#choices;
    this.#chosen = this.#allowed.isClosed ? this.#shown[0] : undefined;
    this.#draw();
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") this.#reset();
    // In a text of several lines, the arrows move the caret.
    if (!step || !this.#shown.length || (this.#input.value.includes("\n") && !event.altKey)) return;
    event.preventDefault();
    const from = this.#chosen ? this.#shown.indexOf(this.#chosen) : Math.min(0, -step);
    this.#choose(this.#shown.at((from + step) % this.#shown.length), this.#shown);
  }

  #reset() {
    this.#choose(this.#given === undefined ? undefined : this.#choices[0], this.#choices);
  }

  #choose(choice, shown) {
    [this.#chosen, this.#shown] = [choice, shown];
    this.#input.value = choice ? this.#spell(choice.value) : "";
    if (document.activeElement === this.#input) this.#input.select();
    this.#draw();
  }

  #draw() {
    const first = Math.max(0, this.#shown.indexOf(this.#chosen) - MOST_CHOICES + 1);
    const isWorthShowing = this.#choices.length > 1 || !this.#chosen;
    const options = this.#shown.slice(first, isWorthShowing ? first + MOST_CHOICES : 0).map(this.#option, this);
    const more = this.#shown.length - first - MOST_CHOICES;
    const rest = Object.assign(el("li.hint", `${more} more: type to search`), { role: "none" });
    fill(this.#list, options, more > 0 && rest);
    this.#input.ariaExpanded = options.length > 0;
    this.#input.ariaActiveDescendantElement = options.find((option) => option.ariaSelected === "true") ?? null;
    fill(this.#fault);
    this.#setState(this.#chosen && isSame(this.#chosen.value, this.#given) ? "" : this.#input.value && "Changed");
  }

  #option(choice) {
    const chance = typeof choice.confidence === "number" && el("span.hint", percent(choice.confidence));
    const value = choice.value === null ? el("span.hint", this.#spell(null)) : fieldValue(choice.value);
    return Object.assign(el("li", value, chance), {
      role: "option",
      ariaSelected: choice === this.#chosen,
      onmousedown: (event) => event.preventDefault(), // The box keeps the focus.
      onclick: () => this.#choose(choice, this.#shown),
    });
  }

  #setState(state) {
    fill(this.#state, state && el(state === "Confirmed" ? "span.chip" : "span.chip.busy", state));
  }
}
