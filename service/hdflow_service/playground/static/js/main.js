import * as api from "./api.js";
import { copy, curl } from "./copy.js";
import { byId, complain, fill, toast } from "./dom.js";
import { entries, form, loadPresets } from "./form.js";
import { JobView } from "./job.js";
import { askForKey, whenKeyIsSaved } from "./key.js";
import { keep, linkTo, recall, visit } from "./link.js";
import * as own from "./own.js";
import { load } from "./picker.js";
import { bodiesOf, entriesOf } from "./request.js";

// A browser limits how often a page may write to its history.
const KEEP_AFTER_MS = 300;

let views = [];
let lastSent;
let keepTimer;

function show(ids) {
  for (const view of views) view.close();
  views = ids.map((id) => new JobView(id));
  fill(byId("versus"), views.length > 1 && views.map((view) => view.brief));
  fill(byId("jobs"), views.map((view) => view.element));
  byId("copy-link").hidden = !ids.length;
  const elsewhere = own.openJobs().filter((id) => !ids.includes(id));
  byId("elsewhere").hidden = !elsewhere.length;
  byId("elsewhere").querySelector("a").href = linkTo(elsewhere);
  for (const view of views) view.watch();
  if (!ids.length) return;
  byId("results").scrollIntoView(); // On a phone they are below the form.
  askAsTheyDid(views);
}

/** Fills an empty form from jobs that came by a link. */
async function askAsTheyDid(shown) {
  const jobs = (await Promise.all(shown.map((view) => view.job))).filter(Boolean);
  if (shown !== views || !jobs.length || entries().problem) return;
  load(entriesOf(jobs));
  keep(entries());
}

function showAddress(typed) {
  const { ids, kept, suggested } = recall();
  load(kept ?? { ...typed, ...suggested });
  show(ids);
}

/** Two clicks or key presses in a row mean one job. */
function isBeingSolved(bodies) {
  const open = own.openJobs();
  return JSON.stringify(bodies) === lastSent && open.length && open.every((id) => views.some((view) => view.id === id));
}

async function solve() {
  const [asked, ids] = [entries(), []];
  const bodies = await bodiesOf(asked);
  if (isBeingSolved(bodies)) return toast("This is already being solved");
  // First, since the old jobs count against the key's limit. One that came by a link may be someone else's, and stays.
  await Promise.all(own.openJobs().map(abandon));
  try {
    for (const body of bodies) {
      ids.push(await api.submit(body));
      own.started(ids.at(-1));
    }
  } finally {
    lastSent = ids.length === bodies.length && JSON.stringify(bodies);
    if (ids.length) {
      visit(ids, asked);
      show(ids);
    }
  }
}

async function abandon(id) {
  await api.cancel(id).catch((error) => {
    if (!error.isOutOfReach) throw error;
  });
  own.ended(id);
}

const refuse = (error) => complain(byId("refusal"), error.message);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (byId("solve").ariaDisabled) return;
  byId("solve").ariaDisabled = "true"; // Not `disabled`, which would take the focus from it.
  fill(byId("refusal"));
  await solve().catch(refuse);
  byId("solve").ariaDisabled = null;
});
// An address with jobs keeps what asked for them. Any other keeps what is being typed.
form.addEventListener("input", () => {
  clearTimeout(keepTimer);
  keepTimer = setTimeout(() => views.length || keep(entries()), KEEP_AFTER_MS);
});
// The first click's job may be over by the second click.
byId("solve").onclick = (event) => event.detail < 2;
byId("copy-curl").onclick = () =>
  form.reportValidity() && bodiesOf(entries()).then((bodies) => copy(bodies.map(curl).join("\n")), refuse);
byId("copy-link").onclick = () => copy(location.href);
byId("open-key").onclick = () => askForKey();
whenKeyIsSaved(loadPresets);
whenKeyIsSaved(() => views.some((view) => view.isRefused) && show(recall().ids));
addEventListener("popstate", () => showAddress({}));

if (!location.hash && own.openJobs().length) history.replaceState(null, "", linkTo(own.openJobs()));
// What was typed while the page was loading stays.
showAddress(entries());
loadPresets();
