import * as api from "../api.js";
import { button, byId, complain, el, fill } from "../dom.js";
import { askForKey, whenKeyIsSaved } from "../key.js";
import { count, counted } from "../words.js";
import { ItemView } from "./item.js";
import { Queue } from "./queue.js";
import { status } from "./status.js";

const STEPS = { PageDown: 1, PageUp: -1 };

/** That of the preset on show. A reply that comes for an earlier one is dropped. */
let queue;

const refuse = (error) => complain(byId("refusal"), error.message);
const note = (title, ...words) => el("div.card.empty", el("h2", title), ...words);

async function open() {
  queue = undefined;
  for (const id of ["refusal", "item", "status", "waiting"]) fill(byId(id));
  byId("moves").hidden = true;
  const address = location.hash;
  const names = (await api.presets()).filter(({ learn }) => learn).map(({ name }) => name);
  const name = new URLSearchParams(address.slice(1)).get("preset") ?? names[0];
  fill(byId("preset"), names.map((each) => el("option", each)));
  Object.assign(byId("preset"), { value: name, hidden: !names.length });
  if (!names.includes(name)) {
    const title = name ? `No preset named “${name}” learns` : "No preset learns yet";
    const step = el("p", "Give a preset ", el("code", "learn: true"), ", and its doubtful answers will wait here.");
    return fill(byId("item"), note(title, step));
  }
  const preset = await api.readPreset(name);
  if (address !== location.hash) return;
  queue = new Queue(name, (item) => new ItemView(item, preset, moveOn));
  showStatus(preset);
  await move(0);
}

function moveOn(saved) {
  if (queue?.views[queue.at] !== saved) return;
  move(1).catch(refuse);
  api.readPreset(queue.name).then((preset) => preset.name === queue?.name && showStatus(preset), refuse);
}

async function move(step) {
  const own = queue;
  await own.goTo(own.at + step);
  if (own !== queue) return;
  const view = own.views[own.at];
  fill(byId("refusal"));
  fill(byId("item"), view?.element ?? ending(own.views));
  byId("moves").hidden = !own.views.length;
  [byId("back").disabled, byId("skip").disabled] = [own.at === 0, !view];
  scrollTo(0, 0);
  view?.focus();
}

function ending(views) {
  const saved = views.filter((view) => view.isSaved).length;
  const skipped = views.length - saved;
  const tally = `You reviewed ${counted(saved, "answer")}${skipped ? `, and skipped ${count(skipped)}` : ""}.`;
  const learn = [el("code", `hdflow learn ${queue.name}`), " fits a new version to them."];
  return note(
    views.length ? "That was the last one" : "Nothing waits for review",
    views.length && el("p", tally, " ", saved && learn),
    button("", () => open().catch(refuse), "Look again"),
  );
}

function showStatus(preset) {
  fill(byId("status"), status(preset));
  fill(byId("waiting"), `${count(preset.waiting)} waiting`);
}

byId("preset").onchange = ({ target }) => (location.hash = new URLSearchParams({ preset: target.value }));
byId("back").onclick = () => move(-1).catch(refuse);
byId("skip").onclick = () => move(1).catch(refuse);
byId("open-key").onclick = () => askForKey();
whenKeyIsSaved(() => open().catch(refuse));
addEventListener("hashchange", () => open().catch(refuse));
addEventListener("keydown", (event) => {
  // In a text that scrolls, these keys turn its pages.
  if (!queue || !STEPS[event.key] || event.ctrlKey || event.target.closest(".text, dialog, select")) return;
  event.preventDefault();
  move(STEPS[event.key]).catch(refuse);
});
open().catch(refuse);
