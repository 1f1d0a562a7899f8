import { button, dialog, el, toast } from "./dom.js";
import { apiKey } from "./key.js";

const box = Object.assign(el("textarea.source"), { rows: 6, readOnly: true });
const byHand = dialog(
  "Copy",
  el("label.field", el("span.label", "This page cannot reach the clipboard. Copy from here:"), box),
  el("div.actions", el("button", "Close")),
);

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
    box.value = text;
    byHand.showModal();
    box.select();
  }
}

/** A heading, with a button that copies its text exactly. */
export function copyable(title, text) {
  const ariaLabel = `Copy the ${title.toLowerCase()}`;
  return el("div.caption", el("h3", title), Object.assign(button(".link", () => copy(text), "Copy"), { ariaLabel }));
}
