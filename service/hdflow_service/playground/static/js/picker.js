// The examples' buttons. An example never costs the user their own text, and never lingers under it.

import { button, byId, fill } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { entries, form, labelOf, restore } from "./form.js";
import { isSame } from "./json.js";

/** The entries that belong to one problem. The rest are settings, and stay. */
const TASK = "problem instructions labels documents proposed_answer check tests answer_schema files".split(" ");
const list = new Intl.ListFormat("en-GB");

/** The example whose problem is in the form. */
let example;
/** The user's own tasks that examples have replaced, latest last. */
const setAside = [];

const taskOf = (given) => Object.fromEntries(TASK.map((name) => [name, given[name]]));

/** Shows these entries, which may be an example's. */
export function load(given) {
  restore(given);
  example = Object.values(EXAMPLES).find(({ problem }) => problem === given.problem);
  fill(byId("dropped"));
}

function replaceTask(task, keepOwn) {
  const now = taskOf(entries());
  if (![{}, ...Object.values(EXAMPLES)].some((each) => isSame(now, taskOf(each)))) keepOwn(now);
  load({ ...entries(), ...taskOf(task) });
  byId("material").open = ["instructions", "labels", "documents"].some((name) => task[name]);
  byId("requirements").open = ["proposed_answer", "check", "tests", "answer_schema"].some((name) => task[name]);
  byId("bring-back").hidden = !setAside.length;
  form.dispatchEvent(new Event("input"));
}

/** Once the problem is no longer the example's, what came with the example goes, unless the user has changed it. */
function dropExample() {
  const now = entries();
  if (!example || now.problem === example.problem) return;
  const [kept, dropped] = [{ ...now }, {}];
  for (const name of TASK.filter((name) => name in example && name in now)) {
    const isExamples = (part) => [example[name]].flat().some((each) => isSame(each, part));
    if (![now[name]].flat().some(isExamples)) continue;
    dropped[name] = now[name];
    kept[name] = Array.isArray(now[name]) ? now[name].filter((part) => !isExamples(part)) : "";
  }
  example = undefined;
  if (!Object.keys(dropped).length) return;
  restore(kept);
  const nouns = { files: "file", documents: "documents" };
  const names = Object.keys(dropped).map((name) => nouns[name] ?? labelOf(form.elements[name]).toLowerCase());
  const undo = button(".link", () => (load({ ...entries(), ...dropped }), byId("problem").focus()), "Put back");
  fill(byId("dropped"), `Removed the example's ${list.format(names)}. `, undo);
}

const pick = (picked) => replaceTask(picked, (own) => setAside.push(own));

byId("examples").append(...Object.entries(EXAMPLES).map(([name, each]) => button("", () => pick(each), name)));
byId("bring-back").onclick = () => {
  replaceTask(setAside.pop(), (own) => setAside.unshift(own));
  byId("problem").focus();
};
form.addEventListener("input", dropExample);
