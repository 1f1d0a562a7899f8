import { byId, toast } from "./dom.js";
import { apiKey } from "./key.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A command for a POSIX shell. It names the key's variable, so that it is safe to paste anywhere. */
export function curl(request) {
  const body = JSON.stringify(request);
  const words = [
    `curl ${quoted(new URL("solve", location.href).href)}`,
    apiKey() && '-H "Authorization: Bearer $HDFLOW_API_KEY"',
    "-H 'Content-Type: application/json'",
    // A file may be longer than an argument can be.
    request.files ? `-d @- <<'JSON'\n${body}\nJSON` : `-d ${quoted(body)}`,
  ];
  return words.filter(Boolean).join(" \\\n  ");
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    // A page that came over plain HTTP from another machine has no clipboard.
    byId("copy-text").value = text;
    byId("copy-dialog").showModal();
    byId("copy-text").select();
  }
}
