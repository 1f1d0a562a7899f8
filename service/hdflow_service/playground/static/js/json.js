// JSON whose numbers survive. A browser would round a 20-digit id, and write 1.10 as 1.1.

const keeping = (isAltered) => (text) =>
  JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && isAltered(value, source) ? JSON.rawJSON(source) : value,
  );

/** For the gateway's replies, whose other numbers are computed with. */
export const parse = keeping((value, source) => !Number.isSafeInteger(value) && /^-?\d+$/.test(source));

/** For what is only shown or sent on. */
export const parseAsSpelt = keeping((value, source) => String(value) !== source);

export const pretty = (value) => JSON.stringify(value, null, 2);

/** A string is its own text. */
export const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export const hasParts = (value) => value instanceof Object && Object.keys(value).length > 0;

/** The object or list that an answer spells, if it does. */
export function recordOf(answer) {
  try {
    const value = parseAsSpelt(answer);
    return hasParts(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Each value that has no parts, with the keys that lead to it and its JSON Pointer. */
export function leaves(value, path = []) {
  if (hasParts(value)) {
    return Object.entries(value).flatMap(([key, part]) => leaves(part, [...path, Array.isArray(value) ? +key : key]));
  }
  const pointer = path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
  return [{ path, pointer, value }];
}
