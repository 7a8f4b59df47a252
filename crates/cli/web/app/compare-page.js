// Two runs or selections: what costs more, and what less.

import { html } from "lit-html";
import { amended, link, params, parse } from "app/address.js";
import { Resource } from "app/api.js";
import { flamePane } from "app/flame-pane.js";
import { FlameTree } from "app/flame-tree.js";
import { METRIC_NAMES, amount, relative, signed } from "app/format.js";
import { detailPanel, entry, missingPanel } from "app/function-panel.js";
import { chosenFunction, functionLink, matching, remembered, shortPlace } from "app/functions.js";
import { extent, pending, title } from "app/source.js";
import { sortedTable } from "app/table.js";
import { exportMenu, metricChoices, searchBox, tabs, workbench } from "app/widgets.js";

const LARGEST_CHANGES = 6;

/** @type {Resource<Comparison>} */
const resource = new Resource("comparison", {
  isPartial: ({ sides }) => sides.some(({ source }) => source.isPartial),
});

const treeOf = remembered(
  (/** @type {Comparison} */ { tree, sides }) =>
    new FlameTree(
      tree,
      sides.map(({ source }, side) => ({ own: tree.own[side], width: tree.width[side], runs: source.runs })),
    ),
);

const noiseOf = remembered((/** @type {Comparison} */ { changes }) => {
  const real = new Set(
    changes
      .filter((row) => row.inclusive.verdict !== "noise" || row.own.verdict !== "noise")
      .map((row) => row.function),
  );
  return (/** @type {number} */ id) => !real.has(id);
});

/** @param {Change} change */
const delta = ({ before, after }) => after - before;

/** Coloured unless noise can explain it. @param {Metric} metric @param {Change} change */
function difference(metric, change) {
  if (delta(change) === 0) return html`<span class="quiet">same</span>`;
  const style = change.verdict === "noise" ? "quiet" : delta(change) > 0 ? "more" : "less";
  const noise = change.noise === null ? "" : `Noise explains up to ±${amount(metric, change.noise)}`;
  return html`<span class=${style} title=${noise}>${signed(metric, delta(change))}</span>`;
}

/** @param {FunctionChange} row @param {Change} change */
function remark(row, change) {
  if (row.isNew || row.isGone) return row.isNew ? "new" : "gone";
  return change.verdict === "noise" && delta(change) !== 0 ? "noise" : relative(change);
}

export function comparePage() {
  const { before, after, metric: wanted, tab, fn } = params();
  const comparison = resource.want({ before, after, metric: wanted });
  if (!comparison) return pending(resource);
  const { functions, metric, metrics, tree } = comparison;
  const chosen = chosenFunction(functions, fn);
  const row = chosen === null ? undefined : comparison.changes.find((change) => change.function === chosen);
  const isTable = tab === "functions";
  return html`${heading(comparison)}${workbench({
    views: tabs(
      [
        ["flame", "Flame graph"],
        ["functions", "Functions"],
      ],
      isTable ? tab : "flame",
    ),
    metrics: metricChoices(metrics, metric),
    pane: isTable
      ? changesPane(comparison, chosen)
      : flamePane({
          tree: treeOf(comparison),
          functions,
          metric,
          estimated: tree.estimated,
          isNoise: noiseOf(comparison),
        }),
    panel: row ? changePanel(comparison, row) : fn ? missingPanel() : largestChanges(comparison),
  })}`;
}

/** @param {Comparison} comparison */
function heading({ sides, metric, total, verdict, advice }) {
  const { before, after } = params();
  const side = (/** @type {0 | 1} */ index) => {
    const runs = parse([before, after][index]);
    return html`<section class="card side">
      <div class="title">
        <h2>${["Before", "After"][index]}</h2>
        <a class="target" href=${link("profile", runs)}>${title(sides[index])}</a>
        <p class="details">${extent(sides[index].source)}</p>
      </div>
      <div class="total">
        <b>${amount(metric, [total.before, total.after][index])}</b>${exportMenu(`export-${index}`, runs)}
      </div>
    </section>`;
  };
  return html`<header class="sides">
    ${side(0)} ${side(1)}
    <section class="card side verdict">
      <div class="title">
        <h2>${METRIC_NAMES[metric]} per run</h2>
        <h1>${difference(metric, total)} <small>${relative(total)}</small></h1>
        <p class="details" title=${advice ?? ""}>${verdict}</p>
      </div>
      <div class="total">
        <a class="button" href=${amended({ before: after, after: before, zoom: null })}>Swap</a>
      </div>
    </section>
  </header>`;
}

/** @param {Comparison} comparison @param {number | null} chosen */
function changesPane({ functions, changes, metric, metrics }, chosen) {
  const matches = matching(functions, params().find ?? "");
  /** @type {(key: "own" | "inclusive" | "calls", title: string, style: string) => Column<FunctionChange>} */
  const changed = (key, title, style) => ({
    key,
    title,
    style: `number ${style}`,
    order: (row) => Math.abs(delta(row[key])),
    cell: (row) =>
      html`${difference(key === "calls" ? key : metric, row[key])}${key === "own" ? html`<span class="share">${remark(row, row.own)}</span>` : ""}`,
  });
  /** @type {(key: "before" | "after") => Column<FunctionChange>} */
  const own = (key) => ({
    key,
    title: `Self ${key}`,
    style: "number extra quiet",
    order: (row) => row.own[key],
    cell: (row) => amount(metric, row.own[key]),
  });
  /** @type {Column<FunctionChange>[]} */
  const columns = [
    {
      key: "name",
      title: "Function",
      style: "wide",
      order: (row) => functions.name[row.function],
      cell: (row) =>
        html`<div class="line">
          ${functionLink(functions, row.function)}${shortPlace(functions, row.function)}
        </div>`,
    },
    own("before"),
    own("after"),
    changed("own", "Change", ""),
    ...(metric === "calls" ? [] : [changed("inclusive", "Inclusive", "extra")]),
    ...(metric !== "calls" && metrics.includes("calls") ? [changed("calls", "Calls", "extra")] : []),
  ];
  const rows = matches ? changes.filter((row) => matches[row.function]) : changes;
  return html`<div class="toolbar">${searchBox("find", "Search functions and files")}</div>
    <div class="changes">
      ${sortedTable({ columns, rows, sort: "own", key: (row) => row.function, rowClass: (row) => (row.function === chosen ? "chosen" : "") })}
    </div>`;
}

/** @param {Comparison} comparison */
function largestChanges({ functions, changes, metric, worse, better, parts, io, advice }) {
  const list = (/** @type {string} */ heading, /** @type {number[]} */ ids) => {
    const rows = ids
      .slice(0, LARGEST_CHANGES)
      .flatMap((id) => changes.find((row) => row.function === id) ?? []);
    return html`<h3>${heading} <span>by self cost</span></h3>
      ${
        rows.length === 0
          ? html`<p class="hint">Nothing that is large enough to tell.</p>`
          : html`<ol aria-label=${heading}>
              ${rows.map((row) =>
                entry(functions, row.function, difference(metric, row.own), remark(row, row.own)),
              )}
            </ol>`
      }`;
  };
  return html`<aside class="card panel" aria-label="Largest changes">
    ${
      parts.length === 0
        ? ""
        : html`<h3>By kind</h3>
            <ol aria-label="By kind">
              ${parts.map(
                ({ kind, title, wall }) =>
                  html`<li>
                    <span><i class="swatch part-${kind}"></i> ${title}</span
                    ><b>${difference("wall", wall)}</b>
                  </li>`,
              )}
            </ol>`
    }
    ${io.length === 0 ? "" : html`<h3>I/O that is new, more frequent or slower</h3>`}
    ${io.slice(0, LARGEST_CHANGES).map(
      ({ label, place, count: sent, wall }) =>
        html`<div class="finding">
          <p>
            <span>${amount("calls", sent.before)} → ${amount("calls", sent.after)} calls</span
            ><b>${difference("wall", wall)}</b>
          </p>
          <span class="sql">${label}</span>
          <div class="issuer">${place?.text}</div>
        </div>`,
    )}
    ${list("Costs more", worse)}${list("Costs less", better)}${advice ? html`<p class="hint">${advice}</p>` : ""}
  </aside>`;
}

/** @param {Comparison} comparison @param {FunctionChange} row */
function changePanel({ functions, metric, metrics }, row) {
  /** @type {[string, Metric, Change][]} */
  const lines =
    metric === "calls"
      ? []
      : [
          ["Self", metric, row.own],
          ["Inclusive", metric, row.inclusive],
        ];
  if (metrics.includes("calls")) lines.push(["Calls", "calls", row.calls]);
  return detailPanel(
    functions,
    row.function,
    html`<table class="change">
      <thead>
        <tr>
          <th></th>
          ${["Before", "After", "Change"].map((text) => html`<th class="number">${text}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${lines.map(
          ([name, unit, change]) =>
            html`<tr>
              <td class="quiet">${name}</td>
              ${[amount(unit, change.before), amount(unit, change.after), difference(unit, change)].map(
                (cell) => html`<td class="number">${cell}</td>`,
              )}
            </tr>`,
        )}
      </tbody>
    </table>`,
  );
}
