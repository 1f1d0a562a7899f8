// The jobs that this tab started and has not seen end. A reload does not forget them.

import { apiKey } from "./key.js";

const STORED_AS = "hdflow-own-jobs";

const keys = () => new Map(JSON.parse(sessionStorage.getItem(STORED_AS)));
const keep = (entries) => sessionStorage.setItem(STORED_AS, JSON.stringify([...entries]));

export const openJobs = () => [...keys().keys()];

/** Only the key that made a job can watch or stop it, whatever key the page has by then. */
export const keyOf = (id) => keys().get(id);

export const started = (id) => keep(keys().set(id, apiKey()));

export const ended = (id) => keep([...keys()].filter(([other]) => other !== id));
