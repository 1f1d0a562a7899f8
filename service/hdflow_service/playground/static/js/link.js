// The address names the jobs on show, in its fragment, which a browser sends to no server.

const MOST_JOBS = 2;

export const linkTo = (ids) => `#${new URLSearchParams(ids.map((id) => ["job", id]))}`;

/** Goes to these jobs, with the form's entries that asked for them. */
export const visit = (ids, entries) => history.pushState({ entries }, "", linkTo(ids));

export const keep = (entries) => history.replaceState({ entries }, "");

/** `kept` is what the form held at this address, and `suggested` what the link says it should hold. */
export function recall() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const ids = fragment.getAll("job").slice(0, MOST_JOBS).map(encodeURIComponent);
  const suggested = [...fragment].filter(([name]) => !["job", "files", "documents"].includes(name));
  return { ids, kept: history.state?.entries, suggested: Object.fromEntries(suggested) };
}
