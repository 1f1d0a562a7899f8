import { el, fill, fold, scroller } from "./dom.js";
import { prose } from "./prose.js";
import { counted, duration, finishReason, stageName } from "./words.js";

// These prepare, pass on or judge the work, so one line of each is enough until someone asks for more.
const CLOSED_AT_FIRST = new Set("triage verify reflect design expert judge aggregate debug formulate".split(" "));
const GLIMPSE_CHARACTERS = 160;
const SECTION_MARKER = /###[^#\n]{1,60}###/g;

/** A model call: its thinking and its reply while they are written, and then its cost and prompt too. */
export class CallView {
  #glimpse = el("bdi");
  #cost = el("span.cost");
  #reasoning = new Text();
  #reply = new Text();
  #thought = scroller("div.text", el("div", this.#reasoning));
  #thinking = Object.assign(el("details.fold.thinking", el("summary", "Thinking"), this.#thought), { hidden: true });
  #text = scroller("div.text.reply", Object.assign(el("div", this.#reply), { dir: "auto" }));
  #tail = "";
  #last;

  constructor({ stage, expert }) {
    const title = el("span.title", stageName(stage), expert && el("span.hint", expert));
    const summary = el("summary", title, el("span.glimpse", this.#glimpse), this.#cost);
    this.element = this.#last = el("details.step.call.live", summary, this.#thinking, this.#text);
    this.element.open = !CLOSED_AT_FIRST.has(stage);
  }

  write({ text, reasoning }) {
    this.#reasoning.appendData(reasoning);
    this.#reply.appendData(text);
    this.#thinking.hidden = !this.#reasoning.length;
    this.element.classList.toggle("pondering", !text && Boolean(reasoning));
    this.#tail = (this.#tail + reasoning + text).slice(-GLIMPSE_CHARACTERS);
    this.#glimpse.textContent = this.#tail;
  }

  finish(call) {
    this.#reply.data = call.reply;
    this.#thinking.hidden = !call.reasoning.trim();
    fill(this.#thought, prose(call.reasoning));
    const tools = call.tool_calls && el("pre", JSON.stringify(call.tool_calls, null, 2));
    fill(this.#text, call.reply && prose(leadOf(call) + call.reply), tools);
    const cost = `${counted(call.usage.completion_tokens, "token")} · ${duration(call.duration_s)}`;
    this.#settle(call.finish_reason, cost);
    const prompt = () => [call.model && el("p.hint", `Sent to ${call.model}`), ...call.messages.map(message)];
    this.element.append(fold("Prompt", () => prompt().filter(Boolean)));
  }

  interrupt() {
    this.#settle("aborted");
  }

  /** Puts the program from this reply below it, and closes the reply, which says the same. */
  giveWayTo(program) {
    this.element.open = false;
    this.#last.after(program);
    this.#last = program;
  }

  reveal() {
    this.element.open = true;
    this.element.querySelector("summary").focus();
  }

  #settle(reason, cost) {
    const ending = finishReason(reason);
    this.element.classList.remove("live", "pondering");
    this.#glimpse.textContent = this.#reply.data.replace(SECTION_MARKER, "").trim().slice(0, GLIMPSE_CHARACTERS);
    fill(this.#cost, ending && el("span.chip.warn", ending), cost);
  }
}

/** A bare yes needs its question, and a reply that goes on from a mended number needs the start of its line. */
function leadOf({ stage, messages }) {
  const lastLine = () => messages.at(-1).content.split("\n").at(-1);
  if (stage === "confirm") return `${lastLine()}\n`;
  return stage === "refine" && messages.at(-1).role === "assistant" ? lastLine() : "";
}

function message({ role, content }) {
  const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
  return el("div.message", el("h4", role), scroller("div.text", text));
}
