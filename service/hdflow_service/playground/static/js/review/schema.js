// What a JSON Schema says of one field, as far as an editor needs to know. The gateway has the last word.

const KINDS = ["anyOf", "oneOf", "allOf"];

/** The types that the value at this path may have, and the values themselves if the schema lists them. */
export function allowedAt(root, path) {
  let schemas = branches(root, root);
  for (const key of path) schemas = schemas.flatMap((schema) => branches(partOf(schema, key), root));
  const types = schemas.flatMap(({ type }) => type ?? []);
  const members = schemas.flatMap(membersOf);
  const isOpen = schemas.some((schema) => !membersOf(schema).length && schema.type && schema.type !== "null");
  return { types, members, isClosed: members.length > 0 && !isOpen };
}

function membersOf(schema) {
  if ("const" in schema) return [schema.const];
  return schema.enum ?? (schema.type === "boolean" ? [true, false] : []);
}

const partOf = ({ prefixItems, items, properties, additionalProperties }, key) =>
  typeof key === "number" ? (prefixItems?.[key] ?? items) : (properties?.[key] ?? additionalProperties);

function branches(schema, root, seen = new Set()) {
  if (!(schema instanceof Object) || seen.has(schema)) return [];
  seen.add(schema);
  const target = schema.$ref?.split("/").slice(1).reduce((part, key) => part?.[key], root);
  const others = [target, ...KINDS.flatMap((kind) => schema[kind] ?? [])];
  return [schema, ...others.flatMap((other) => branches(other, root, seen))];
}
