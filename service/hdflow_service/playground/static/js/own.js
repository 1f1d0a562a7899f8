// The jobs that this tab started and has not seen end. A reload does not forget them.

const STORED_AS = "hdflow-open-jobs";

export const openJobs = () => JSON.parse(sessionStorage.getItem(STORED_AS) ?? "[]");

export const started = (id) => keep([...openJobs(), id]);

export const ended = (id) => keep(openJobs().filter((other) => other !== id));

const keep = (ids) => sessionStorage.setItem(STORED_AS, JSON.stringify(ids));
