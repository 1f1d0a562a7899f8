// The API key, and the dialog that asks for it. A key is kept only once the gateway has taken it.

import { button, dialog, el, fill } from "./dom.js";

const STORED_AS = "hdflow-api-key";
const input = Object.assign(el("input"), {
  type: "password",
  autocomplete: "off",
  pattern: "[ -~]*",
  title: "ASCII characters only",
});
const fault = Object.assign(el("p.error"), { role: "alert" });
const asking = dialog(
  "Your key",
  el("label.field", el("span.label", "API key"), input),
  el("p.hint", "Needed if the gateway has keys. It is kept until this tab closes."),
  fault,
  el("div.actions", el("button.primary", "Save"), button("", () => asking.close(), "Close")),
);

export const apiKey = () => sessionStorage.getItem(STORED_AS) ?? "";

export const authorization = (key) => (key ? { Authorization: `Bearer ${key}` } : {});

/** Asks for a key, and resolves to whether one was saved. All who ask at once get the same dialog. */
export function askForKey(refusal) {
  if (!asking.open) {
    input.value = apiKey();
    fill(fault, refusal);
    asking.returnValue = "";
    asking.showModal();
    input.select();
  }
  return new Promise((resolve) => {
    asking.addEventListener("close", () => resolve(asking.returnValue === "saved"), { once: true });
  });
}

export function whenKeyIsSaved(listener) {
  asking.addEventListener("close", () => asking.returnValue === "saved" && listener());
}

async function refusalOf(key) {
  const response = await fetch("playground/presets", { headers: authorization(key) }).catch(() => null);
  if (response?.status === 401) return "The API key is not valid.";
  return response?.ok ? "" : "The gateway cannot be reached, so the key was not saved.";
}

asking.addEventListener("submit", async (event) => {
  event.preventDefault();
  const key = input.value.trim();
  const refusal = key && (await refusalOf(key)); // Saving nothing forgets the key.
  if (!asking.open) return;
  fill(fault, refusal);
  if (refusal) return input.select();
  sessionStorage.setItem(STORED_AS, key);
  asking.close("saved");
});
