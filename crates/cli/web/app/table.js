// A table that is sorted, and cut to length, by the address.

import { html } from "lit-html";
import { adjust, amended, params } from "app/address.js";
import { count } from "app/format.js";

const FIRST_ROWS = 100;

/** A click anywhere in a row follows its first link. @param {MouseEvent} event */
function followRow({ target }) {
  const element = /** @type {Element} */ (target);
  if (element.closest("a, label") || !getSelection()?.isCollapsed) return;
  element.closest("tr")?.querySelector("a")?.click();
}

/** @template Row @param {Column<Row>[]} columns @param {string} usual */
function sorting(columns, usual) {
  const { sort, ascending } = params();
  const byKey = (/** @type {string | undefined} */ key) => columns.find((column) => column.key === key);
  return { column: byKey(sort) ?? byKey(usual), ascending: Boolean(ascending) };
}

/**
 * Shows the rows as they come.
 * @template Row
 * @param {{ columns: Column<Row>[], rows: Row[], sort: string, key: (row: Row) => string | number, rowClass?: (row: Row) => string }} table
 */
export function table({ columns, rows, sort, key, rowClass }) {
  const { column: sorted, ascending } = sorting(columns, sort);
  const styleOf = (/** @type {Column<Row>} */ column) =>
    `${column.style} column-${column.key}${column === sorted ? " sorted" : ""}`;
  const heading = (/** @type {Column<Row>} */ column) => {
    const next = column === sorted ? !ascending : column.style.includes("wide");
    const address = amended({ sort: column.key, ascending: next ? "true" : null, page: null });
    const direction = column !== sorted ? "none" : ascending ? "ascending" : "descending";
    return html`<th class=${styleOf(column)} aria-sort=${direction}>
      ${column.order ? html`<a href=${address}>${column.title}</a>` : column.title}
    </th>`;
  };
  return html`<table>
    <thead>
      <tr>
        ${columns.map(heading)}
      </tr>
    </thead>
    <tbody @click=${followRow}>
      ${rows.map(
        (row) =>
          html`<tr data-key=${key(row)} class=${rowClass?.(row) ?? ""}>
            ${columns.map((column) => html`<td class=${styleOf(column)}>${column.cell(row)}</td>`)}
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/**
 * Sorts the rows and shows the first.
 * @template Row
 * @param {{ columns: Column<Row>[], rows: Row[], sort: string, key: (row: Row) => string | number, rowClass?: (row: Row) => string }} all
 */
export function sortedTable(all) {
  if (all.rows.length === 0) return html`<p class="nothing">Nothing matches.</p>`;
  const { column, ascending } = sorting(all.columns, all.sort);
  const keys = all.rows.map(typeof column?.order === "function" ? column.order : () => 0);
  const sign = ascending ? 1 : -1;
  const order = keys
    .map((_, index) => index)
    .sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
  const shown = Number(params().rows) || FIRST_ROWS;
  return html`${table({ ...all, rows: order.slice(0, shown).map((index) => all.rows[index]) })}
  ${
    order.length > shown
      ? html`<p class="pager">
          ${count(shown)} of ${count(order.length)}
          <button class="button" @click=${() => adjust({ rows: shown + 2 * FIRST_ROWS })}>Show more</button>
        </p>`
      : ""
  }`;
}
