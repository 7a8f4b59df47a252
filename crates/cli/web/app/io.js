// A profile's queries and other I/O, and its time by kind.

import { html } from "lit-html";
import { amended, choose, params } from "app/address.js";
import { amount, count } from "app/format.js";
import { digest, functionAddress, place } from "app/functions.js";
import { sortedTable } from "app/table.js";
import { meter, searchBox } from "app/widgets.js";

/** @typedef {import("app/profile-page.js").View} View */

const ISSUERS_SHOWN = 3;
const KIND_NAMES = { sql: "SQL", cache: "cache", http: "HTTP", wait: "wait" };

/** @param {Share[] | null} split */
export function splitBar(split) {
  if (!split) return "";
  const shown = split.filter(({ percent }) => percent > 0);
  const text = shown.map(({ title, percent }) => `${title} ${percent}%`).join(" · ");
  return html`<span class="split" role="img" title=${text} aria-label=${text}
    >${shown.map(({ kind, percent }) => html`<i class="part-${kind}" .style=${`flex: ${percent}`}></i>`)}</span
  >`;
}

/** @param {View} view */
export function splitHeading({ profile: { facts }, mean }) {
  if (!facts.split) return "";
  const part = (/** @type {Share} */ { kind, title, percent, time }) =>
    html`<li>
      <i class="swatch part-${kind}"></i>${title} <b>${percent}%</b>
      <small>${time > 0 ? mean(time, "wall") : ""}</small>
    </li>`;
  return html`<div class="kinds">
    ${splitBar(facts.split)}
    <ul aria-label="Time by kind">
      ${facts.split.filter(({ kind, percent }) => kind !== "wait" || percent > 0).map(part)}
    </ul>
  </div>`;
}

/** @param {Operation} operation */
export function operationKey({ kind, label, hasDetail, issuers }) {
  return digest(`${kind}\n${label}\n${hasDetail ? "" : issuers[0]?.text}`);
}

/** What it asks for, and the lines behind it. @param {View} view @param {Operation} operation @param {number} most */
export function describe({ profile: { functions }, mean }, operation, most) {
  const { issuers, label, statuses } = operation;
  const address = amended(choose("op", operationKey(operation)));
  const issuer = (/** @type {Issuer} */ { function: id, text, count: sent }) =>
    html`<div class="issuer">
      ${issuers.length > 1 && sent > 0 ? `${mean(sent, "calls")}×` : ""}
      <a title="${functions.name[id]} ${place(functions, id)}" href=${functionAddress(functions, id)}
        >${text}</a
      >
    </div>`;
  return html`<a class="sql" href=${address}
      >${label}${statuses ? html` <span class="quiet">→ ${statuses}</span>` : ""}</a
    >${issuers.slice(0, most).map(issuer)}
    ${issuers.length > most ? html`<div class="issuer"><a href=${address}>and ${count(issuers.length - most)} more</a></div>` : ""}`;
}

/** How often it was done; of several runs, in the one that did it most. @param {Operation} operation */
export function times({ most, repeated }) {
  return most === 0 ? "" : html`<span class=${repeated ? "tag repeated" : "quiet"}>${count(most)}×</span>`;
}

/** @param {View} view @param {Operation[]} operations @param {boolean} areQueries */
export function operationsPane(view, operations, areQueries) {
  const { facts, source, hasDetails } = view.profile;
  const hint = hasDetails
    ? ""
    : html`<p class="notice">
        Set <code>xhprof.collect_additional_info = 1</code> to get the shapes of queries, URLs and keys.
      </p>`;
  if (operations.length === 0) {
    const isKnown = facts.split !== null;
    return html`<p class="nothing">
      ${!isKnown ? `${areQueries ? "Queries were" : "I/O was"} not recorded in this profile.` : areQueries ? "No database queries were sent." : "There was none."}
    </p>`;
  }
  const { what = "", op } = params();
  /** @type {Column<Operation>[]} */
  const columns = [
    {
      key: "kind",
      title: "Kind",
      style: "quiet",
      order: (one) => one.kind,
      cell: (one) => KIND_NAMES[one.kind],
    },
    {
      key: "shape",
      title: areQueries ? "Query" : "What",
      style: "wide",
      order: (one) => one.label,
      cell: (one) => describe(view, one, ISSUERS_SHOWN),
    },
    {
      key: "calls",
      title: source.runs > 1 ? "Most in a run" : "Times",
      style: "number",
      order: (one) => one.most,
      cell: times,
    },
    {
      key: "cost",
      title: "Time",
      style: "number",
      order: (one) => one.wall,
      cell: (one) => meter(amount("wall", one.wall / source.runs), one.wall / (facts.wall ?? 0)),
    },
  ];
  const wanted = what.trim().toLowerCase();
  return html`<div class="toolbar">${searchBox("what", areQueries ? "Search queries" : "Search I/O")}</div>
    ${hint}
    <div class="queries">
      ${sortedTable({
        columns: columns.slice(areQueries ? 1 : 0),
        rows: operations.filter((one) => one.label.toLowerCase().includes(wanted)),
        sort: areQueries && facts.queries !== null ? "calls" : "cost",
        key: operationKey,
        rowClass: (one) => (operationKey(one) === op ? "chosen" : ""),
      })}
    </div>`;
}
