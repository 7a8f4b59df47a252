// A profile's tables: functions and packages.

import { html } from "lit-html";
import { amended, params } from "app/address.js";
import { count, counted, percent } from "app/format.js";
import { chosenFunction, functionLink, matching, shortPlace } from "app/functions.js";
import { sortedTable } from "app/table.js";
import { choices, cutAtStart, meter, notice, searchBox } from "app/widgets.js";

/** @typedef {import("app/profile-page.js").View} View */

/** @type {[keyof ProfileDocument["groupings"], string][]} */
const GROUPINGS = [
  ["package", "Package"],
  ["namespace", "Namespace"],
  ["folder", "Folder"],
];

/** Memory can be freed, so its shares would mean nothing. @param {View} view @param {number} sum */
export function shareOf({ profile, metric }, sum) {
  return metric === "memory" || profile.total[metric] <= 0 ? null : sum / profile.total[metric];
}

/**
 * @template Row
 * @param {View} view @param {string} key @param {string} title @param {string} style
 * @param {(row: Row) => number} sumOf
 * @returns {Column<Row>}
 */
function costColumn(view, key, title, style, sumOf) {
  const cell = (/** @type {Row} */ row) => {
    const share = shareOf(view, sumOf(row));
    if (share === null) return view.mean(sumOf(row));
    return html`${meter(view.mean(sumOf(row)), share)}<span class="share">${percent(share)}</span>`;
  };
  return { key, title, style: `number ${style}`, order: (row) => Math.abs(sumOf(row)), cell };
}

/** The columns of a table whose rows are indices into cost columns.
 * @param {View} view @param {{ own: ByMetric<number[]>, inclusive: ByMetric<number[]> | null }} costs */
function costColumns(view, { own, inclusive }) {
  const { metric, mean } = view;
  /** @type {Column<number>[]} */
  const columns = [];
  if (metric === "calls")
    return [costColumn(view, "own", "Calls", "", (/** @type {number} */ row) => own.calls[row])];
  if (own.calls) {
    const order = (/** @type {number} */ row) => own.calls[row];
    columns.push({
      key: "calls",
      title: "Calls",
      style: "number extra quiet",
      order,
      cell: (row) => mean(order(row), "calls"),
    });
  }
  columns.push(costColumn(view, "own", "Self", "", (row) => own[metric][row]));
  if (inclusive)
    columns.push(costColumn(view, "inclusive", "Inclusive", "", (row) => inclusive[metric][row]));
  return columns;
}

function grouping() {
  return GROUPINGS.find(([key]) => key === params().by) ?? GROUPINGS[0];
}

/** @param {View} view */
export function functionsPane(view) {
  const { functions, listed, groupings } = view.profile;
  const { find, fn, group } = params();
  const groups = groupings[grouping()[0]];
  const [matches, chosen] = [matching(functions, find ?? ""), chosenFunction(functions, fn)];
  const rows = listed.filter(
    (id) => (!matches || matches[id]) && (!group || groups.name[groups.group[id]] === group),
  );
  /** @type {Column<number>} */
  const name = {
    key: "name",
    title: "Function",
    style: "wide",
    order: (id) => functions.name[id],
    cell: (id) => html`<div class="line">${functionLink(functions, id)}${shortPlace(functions, id)}</div>`,
  };
  return html` <div class="toolbar">
      ${searchBox("find", "Search functions and files")}
      ${group ? html`<a class="chip" title="Remove this filter" href=${amended({ group: null })}><span>${group}</span></a>` : ""}
      <output class="result"
        >${rows.length < listed.length ? `${count(rows.length)} of ` : ""}${counted(listed.length, "function")}</output
      >
    </div>
    ${sortedTable({ columns: [name, ...costColumns(view, view.profile)], rows, sort: "own", key: String, rowClass: (id) => (id === chosen ? "chosen" : "") })}`;
}

/** @param {View} view */
export function groupsPane(view) {
  const [current, title] = grouping();
  const groups = view.profile.groupings[current];
  const rows = [...new Set(view.profile.listed.map((id) => groups.group[id]))];
  /** @type {Column<number>} */
  const name = {
    key: "name",
    title,
    style: "wide",
    order: (row) => groups.name[row],
    cell: (row) =>
      html`<div class="line">
        <a
          class="target"
          title=${groups.name[row]}
          href=${amended({ tab: "functions", group: groups.name[row], find: null, rows: null })}
          >${cutAtStart(groups.name[row])}</a
        >
      </div>`,
  };
  return html` <div class="toolbar">
      ${choices(
        "Group by",
        GROUPINGS.map(([by, text]) => [text, amended({ by }), by === current]),
      )}
    </div>
    ${groups.inclusive ? "" : notice("This profile lacks the call paths from which a group's inclusive cost follows.")}
    ${sortedTable({ columns: [name, ...costColumns(view, groups)], rows, sort: "own", key: String })}`;
}
