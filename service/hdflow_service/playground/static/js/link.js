// The address names the jobs on show, in its fragment, which a browser sends to no server.

const MOST_JOBS = 2;

export const linkTo = (ids) => `#${new URLSearchParams(ids.map((id) => ["job", id]))}`;

export const remember = (ids, values) => history.pushState(values, "", linkTo(ids));

/** `given` is what the form held when the jobs were sent, or what the link says it should hold. */
export function recall() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const ids = fragment.getAll("job").slice(0, MOST_JOBS).map(encodeURIComponent);
  return { ids, given: history.state ?? Object.fromEntries(fragment) };
}
