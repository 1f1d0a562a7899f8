const TOAST_MS = 3000;

export const byId = (id) => document.getElementById(id);

/** An element, from "tag.class.class". A string child becomes text, never markup. Empty children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, ...children);
}

export function svg(tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function button(selector, onclick, ...children) {
  return Object.assign(el(`button${selector}`, ...children), { type: "button", onclick });
}

/** Text that may scroll, which a keyboard must be able to do too. */
export function scroller(selector, ...children) {
  return Object.assign(el(selector, ...children), { tabIndex: 0 });
}

/** A closed section whose content is built when it is first opened. */
export function fold(label, content) {
  const details = el("details.fold", el("summary", label));
  details.addEventListener("toggle", () => details.append(...[content()].flat()), { once: true });
  return details;
}

/** Says what is wrong, and brings it onto the screen. */
export function complain(element, words) {
  fill(element, words);
  if (words) element.scrollIntoView({ block: "nearest" });
}

/** A dialog of the page, which is closed until it is shown. */
export function dialog(label, ...children) {
  const form = Object.assign(el("form", ...children), { method: "dialog" });
  return document.body.appendChild(Object.assign(el("dialog", form), { ariaLabel: label }));
}

const note = document.body.appendChild(Object.assign(el("p.toast"), { role: "status" }));
let noteTimer;

export function toast(words) {
  fill(note, words);
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => fill(note), TOAST_MS);
}
