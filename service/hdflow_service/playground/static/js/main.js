import * as api from "./api.js";
import { copy, curl } from "./copy.js";
import { byId, fill, toast } from "./dom.js";
import { FILE_NAMES } from "./files.js";
import { form, loadPresets, requests, restore, values, valuesOf } from "./form.js";
import { JobView } from "./job.js";
import { askForKey } from "./key.js";
import { linkTo, recall, remember } from "./link.js";
import * as own from "./own.js";

const LONGEST_METADATA = 512;

let views = [];
let lastSent;

function show(ids) {
  for (const view of views) view.close();
  views = ids.map((id) => new JobView(id));
  fill(byId("jobs"), ...views.map((view) => view.element));
  byId("copy-link").hidden = !ids.length;
  const elsewhere = own.openJobs().filter((id) => !ids.includes(id));
  byId("elsewhere").hidden = !elsewhere.length;
  byId("elsewhere").querySelector("a").href = linkTo(elsewhere);
  for (const view of views) view.watch();
}

async function showAddress(typed) {
  const { ids, given } = recall();
  restore({ ...typed, ...given });
  show(ids);
  if (!ids.length) return;
  byId("jobs").scrollIntoView(); // On a phone they are below the form.
  const asked = await Promise.all(views.map((view) => view.request));
  if (!values().problem) restore(valuesOf(asked));
}

/** Two clicks or key presses in a row mean one job. */
function isBeingSolved(bodies) {
  const open = own.openJobs();
  return JSON.stringify(bodies) === lastSent && open.length && open.every((id) => views.some((view) => view.id === id));
}

async function solve() {
  const [asked, bodies, ids] = [values(), await requests(), []];
  if (isBeingSolved(bodies)) return toast("This is already being solved");
  // First, since the old jobs count against the key's limit. One that came by a link may be someone else's, and stays.
  await Promise.all(own.openJobs().map(abandon));
  try {
    for (const body of bodies) {
      ids.push(await api.submit(withFileNames(body)));
      own.started(ids.at(-1));
    }
  } finally {
    lastSent = ids.length === bodies.length && JSON.stringify(bodies);
    if (ids.length) {
      remember(ids, asked);
      show(ids);
      byId("jobs").scrollIntoView();
    }
  }
}

async function abandon(id) {
  await api.cancel(id).catch((error) => {
    if (!(error instanceof api.Refusal)) throw error;
  });
  own.ended(id);
}

function withFileNames(body) {
  const names = body.files?.map(({ name }) => name).join("/");
  return names?.length <= LONGEST_METADATA ? { ...body, metadata: { [FILE_NAMES]: names } } : body;
}

const refuse = (error) => fill(byId("refusal"), error.message);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (byId("solve").ariaDisabled) return;
  byId("solve").ariaDisabled = "true"; // Not `disabled`, which would take the focus from it.
  fill(byId("refusal"));
  await solve().catch(refuse);
  byId("solve").ariaDisabled = null;
});
// The first click's job may be over by the second click.
byId("solve").onclick = (event) => event.detail < 2;
byId("copy-curl").onclick = () =>
  form.reportValidity() && requests().then((bodies) => copy(bodies.map(curl).join("\n")), refuse);
byId("copy-link").onclick = () => copy(location.href);
byId("open-key").onclick = async () => (await askForKey()) && show(recall().ids);
byId("key-dialog").addEventListener("close", loadPresets);
addEventListener("popstate", () => showAddress({}));

if (!location.hash && own.openJobs().length) history.replaceState(null, "", linkTo(own.openJobs()));
// What was typed while the page was loading stays.
showAddress(values());
loadPresets();
