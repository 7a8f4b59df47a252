// A profile's queries and other I/O, and its time by kind.

import { html } from "lit-html";
import { amended, params } from "app/address.js";
import { amount, count } from "app/format.js";
import { chosenFunction, place } from "app/functions.js";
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

/** What it asks for, and the lines behind it. @param {View} view @param {Operation} operation @param {number} most */
export function describe({ profile: { functions }, mean }, operation, most) {
  const site = (/** @type {Site} */ { function: id, text }) =>
    html`<a title="${functions.name[id]} ${place(functions, id)}" href=${amended({ fn: id })}>${text}</a>`;
  const { issuers, label, statuses } = operation;
  const issuer = (/** @type {Operation["issuers"][0]} */ { site: at, repeatedBy, count: sent }) =>
    html`<div class="issuer">
      ${issuers.length > 1 && sent > 0 ? `${mean(sent, "calls")}×` : ""}
      ${site(at)}${
        repeatedBy === null
          ? ""
          : repeatedBy.text === at.text
            ? ", in a loop"
            : html`, in the loop at ${site(repeatedBy)}`
      }
    </div>`;
  return html`<a class="sql" href=${amended({ fn: operation.function })}
      >${label}${statuses ? html` <span class="quiet">→ ${statuses}</span>` : ""}</a
    >${issuers.slice(0, most).map(issuer)}
    ${issuers.length > most ? html`<div class="issuer">and ${count(issuers.length - most)} more</div>` : ""}`;
}

/** How often it was done; of several runs, in the one that did it most. @param {Operation} operation */
export function times({ most, repeated }) {
  return most === 0 ? "" : html`<span class=${repeated ? "tag repeated" : "quiet"}>${count(most)}×</span>`;
}

/** @param {View} view @param {Operation[]} operations @param {boolean} areQueries */
export function operationsPane(view, operations, areQueries) {
  const { facts, functions, source, hasDetails } = view.profile;
  const hint = hasDetails
    ? ""
    : html`<p class="notice">
        Set <code>xhprof.collect_additional_info = 1</code> to get the shapes of queries, URLs and keys.
      </p>`;
  if (operations.length === 0) {
    const isKnown = facts.queries !== null;
    return html`<p class="nothing">
      ${!isKnown ? "None was recorded." : areQueries ? "No database queries were sent." : "There was none."}
    </p>`;
  }
  const { find = "", fn } = params();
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
  const [wanted, chosen] = [find.trim().toLowerCase(), chosenFunction(functions, fn)];
  return html`<div class="toolbar">${searchBox("find", areQueries ? "Search queries" : "Search I/O")}</div>
    ${hint}
    <div class="queries">
      ${sortedTable({
        columns: columns.slice(areQueries ? 1 : 0),
        rows: operations.filter((one) => one.label.toLowerCase().includes(wanted)),
        sort: areQueries && facts.queries !== null ? "calls" : "cost",
        rowClass: (one) => (one.function === chosen ? "chosen" : ""),
      })}
    </div>`;
}
