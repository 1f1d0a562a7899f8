// A record, field by field: its value, how likely that is to be right, and what else it might be.

import { el } from "./dom.js";
import { leaves, textOf } from "./json.js";
import { verbatim } from "./prose.js";
import { gauge } from "./trust.js";
import { fieldName, percent } from "./words.js";

/** Null and an empty string would otherwise look like a word, and like nothing. */
export const fieldValue = (value) =>
  value === null || value === "" ? el("span.hint", JSON.stringify(value)) : verbatim("span.value", textOf(value));

const other = ({ value, confidence }) => el("div.hint", "or ", fieldValue(value), ` (${percent(confidence)})`);

export function recordTable(record, { fields, uncompared }, sources) {
  const hasEvidence = Object.values(fields).some(({ evidence }) => evidence.length);
  const rows = leaves(record).map(({ path, pointer, value }) => {
    const { confidence, alternatives = [], evidence = [] } = fields[pointer] ?? {};
    const isUnseen = hasEvidence && !evidence.length && ![null, true, false].includes(value) && pointer in fields;
    const said = el("td", fieldValue(value), isUnseen && el("span.chip", "No evidence"), alternatives.map(other));
    const trust = uncompared.includes(pointer) ? el("span.hint", "Not compared") : gauge(confidence);
    const point = () => sources.point(pointer);
    const row = el("tr", Object.assign(el("th", fieldName(path)), { scope: "row" }), said, el("td", trust));
    return Object.assign(row, evidence.length && { tabIndex: 0, onfocus: point, onpointerenter: point });
  });
  return el("table.record", el("tbody", rows));
}
