// The side panel: where to look first, or all about one function.

import { html } from "lit-html";
import { amended, choose, params } from "app/address.js";
import { count, percent } from "app/format.js";
import { fileOf, functionLink, place, remembered, shortPlace, splitName } from "app/functions.js";
import { describe, times } from "app/io.js";
import { linesSection } from "app/lines.js";
import { shareOf } from "app/profile-tables.js";
import { announce, cutAtStart, figure } from "app/widgets.js";

/** @typedef {import("app/profile-page.js").View} View */

const HOT_SPOTS = 8;
const REPEATS = 3;
const RELATIVES = 8;
const MOST_RELATIVES = 500;
const INNER = html`<small title="The cost is part of an outer call of the same function">recursive</small>`;

/** One function in a list, with figures at its right.
 * @param {FunctionTable} functions @param {number} id @param {unknown} first @param {unknown} second
 * @param {unknown} where */
export function entry(functions, id, first, second, where = shortPlace(functions, id)) {
  return html`<li>
    ${functionLink(functions, id)}<b>${first}</b><span class="where">${where}</span><small>${second}</small>
  </li>`;
}

/** @param {unknown} title @param {unknown} content */
export function closablePanel(title, content) {
  return html`<aside class="card panel detail" aria-label="Details">
    <header>
      <h2>${title}</h2>
      <a class="close" href=${amended(choose())} aria-label="Close" title="Close (Esc)"></a>
    </header>
    ${content}
  </aside>`;
}

/** For an address that names what the runs do not have. */
export function missingPanel() {
  return closablePanel(
    "Not in these runs",
    html`<p class="hint">This address names a function or a query that none of them has.</p>`,
  );
}

/** A panel about one function: its name and place, then `content`.
 * @param {FunctionTable} functions @param {number} id @param {unknown} content */
export function detailPanel(functions, id, content) {
  const [[prefix, name], file] = [splitName(functions.name[id]), fileOf(functions, id)];
  const [path, line] = [file?.split("/").map(encodeURIComponent).join("/"), functions.line[id] || 1];
  const copy = () => navigator.clipboard.writeText(place(functions, id)).then(() => announce("Copied"));
  return closablePanel(
    html`<span class="prefix">${prefix}</span>${name}`,
    html` ${
      file === null
        ? ""
        : html`<p class="location">${place(functions, id)}</p>
            <p class="actions">
              ${navigator.clipboard ? html`<button class="button small" @click=${copy}>Copy</button>` : ""}
              ${
                file.startsWith("/")
                  ? html`<a class="button small" href="vscode://file${path}:${line}">VS Code</a>
                      <a class="button small" href="phpstorm://open?file=${path}&line=${line}">PhpStorm</a>`
                  : ""
              }
            </p>`
    }
    ${content}`,
  );
}

/** All that sent one query, request or command. @param {View} view @param {Operation} operation */
export function operationPanel(
  { profile: { functions }, mean },
  { label, statuses, count: sent, wall, issuers },
) {
  return closablePanel(
    label,
    html`<dl>
        ${sent > 0 ? figure("Calls", mean(sent, "calls")) : ""} ${figure("Time", mean(wall, "wall"))}
        ${statuses ? figure("Status", statuses) : ""}
      </dl>
      ${section("Callers", issuers, (issuer) =>
        entry(
          functions,
          issuer.function,
          mean(issuer.wall, "wall"),
          issuer.count > 0 ? `${mean(issuer.count, "calls")}×` : "",
          cutAtStart(issuer.text),
        ),
      )}`,
  );
}

/** @param {View} view @param {number} sum */
function shareText(view, sum) {
  const share = shareOf(view, sum);
  return share === null ? "" : percent(share);
}

const hotSpots = remembered((/** @type {View} */ { profile, metric, tree }) => {
  const own = profile.own[metric];
  const hottest = profile.listed
    .filter((id) => own[id] !== 0)
    .sort((a, b) => Math.abs(own[b]) - Math.abs(own[a]))
    .slice(0, HOT_SPOTS);
  // A builtin has no place, so its caller's is shown.
  const hasPlace = (/** @type {number} */ id) => profile.functions.file[id] !== null;
  return hottest.map((id) => ({
    id,
    caller: hasPlace(id) ? undefined : tree.heaviestCallers(id).find(hasPlace),
  }));
});

/** @param {View} view */
export function overviewPanel(view) {
  const {
    profile: { functions, own, io },
    metric,
    mean,
  } = view;
  const repeated = io.filter((operation) => operation.repeated).sort((a, b) => b.most - a.most);
  return html`<aside class="card panel" aria-label="Where to look">
    <h3>Hot spots <span>by ${metric === "calls" ? "calls" : "self cost"}</span></h3>
    ${hotSpots(view).length === 0 ? html`<p class="hint">None.</p>` : ""}
    <ol>
      ${hotSpots(view).map(({ id, caller }) =>
        entry(
          functions,
          id,
          mean(own[metric][id]),
          shareText(view, own[metric][id]),
          caller === undefined ? undefined : html`via ${shortPlace(functions, caller)}`,
        ),
      )}
    </ol>
    ${
      repeated.length === 0
        ? ""
        : html` <h3>
              ${repeated.every(({ kind }) => kind === "sql") ? "Repeated queries" : "Repeated I/O"}
              <a
                href=${amended({ tab: repeated[0].kind === "sql" ? "queries" : "io", sort: null, what: null })}
                >All</a
              >
            </h3>
            ${repeated.slice(0, REPEATS).map(
              (operation) =>
                html`<div class="finding">
                  <p>
                    <span
                      >${times(operation)}
                      <small>${view.profile.source.runs > 1 ? "at most in a run" : ""}</small></span
                    >
                    <b>${mean(operation.wall, "wall")}</b>
                  </p>
                  ${describe(view, operation, 1)}
                </div>`,
            )}`
    }
  </aside>`;
}

const relativesOf = remembered(
  (/** @type {View} */ { profile: { calls }, metric, tree }, /** @type {number} */ id) => {
    const [callers, callees] =
      /** @type {{ id: number, sum: number, calls?: number, isInner?: boolean }[][]} */ ([[], []]);
    const recursive = new Map(calls.recursive.map((row, index) => [row, index]));
    for (let row = 0; row < calls.caller.length; row++) {
      if (calls.callee[row] !== id && calls.caller[row] !== id) continue;
      /** @type {(other: number, ifRecursive: ByMetric<number[]>) => (typeof callers)[0]} */
      const call = (other, ifRecursive) => {
        const index = recursive.get(row);
        const sum = index === undefined ? calls.cost[metric][row] : ifRecursive[metric][index];
        return {
          id: other,
          sum,
          calls: calls.cost.calls?.[row],
          isInner: other === id || (sum === 0 && index !== undefined),
        };
      };
      if (calls.callee[row] === id) callers.push(call(calls.caller[row], calls.entering));
      if (calls.caller[row] === id) callees.push(call(calls.callee[row], calls.asCallee));
    }
    for (const list of [callers, callees]) list.sort((a, b) => Math.abs(b.sum) - Math.abs(a.sum));
    return { callers, callees, path: tree.heaviestCallers(id) };
  },
);

/** @template Item @param {string} title @param {Item[]} items @param {(item: Item) => unknown} show */
function section(title, items, show) {
  if (items.length === 0) return "";
  const shown = params().all === title ? MOST_RELATIVES : RELATIVES;
  const more = html`<a href=${amended({ all: title })}
    >${items.length > MOST_RELATIVES ? `First ${MOST_RELATIVES} of` : "All"} ${count(items.length)}</a
  >`;
  return html`<h3>${title} ${items.length > shown && shown === RELATIVES ? more : ""}</h3>
    <ol aria-label=${title}>
      ${items.slice(0, shown).map(show)}
    </ol>`;
}

/** @param {View} view @param {number} id */
export function functionPanel(view, id) {
  const {
    profile: { functions, own, inclusive, tree, overlapping },
    metric,
    mean,
  } = view;
  const { callers, callees, path } = relativesOf(view, id);
  const cost = (/** @type {number} */ sum) => html`${mean(sum)} <small>${shareText(view, sum)}</small>`;
  const relative = (/** @type {typeof callers[0]} */ call) =>
    entry(
      functions,
      call.id,
      call.isInner ? INNER : mean(call.sum),
      call.calls === undefined || metric === "calls" ? "" : `${mean(call.calls, "calls")}×`,
    );
  return detailPanel(
    functions,
    id,
    html` <dl>
        ${metric === "calls" ? "" : [figure("Self", cost(own[metric][id])), figure("Inclusive", cost(inclusive[metric][id]))]}
        ${own.calls ? figure("Calls", mean(own.calls[id], "calls")) : ""}
      </dl>
      ${linesSection(view, id)} ${section("Callers", callers, relative)}
      ${section("Callees", callees, relative)}
      ${overlapping.includes(id) ? html`<p class="hint">Some callees call it again, so their costs overlap.</p>` : ""}
      ${
        path.length < 2
          ? ""
          : section(
              `Costliest path here${tree.estimated ? ", estimated" : ""}`,
              path,
              (caller) =>
                html`<li class="step">
                  ${functionLink(functions, caller)}${shortPlace(functions, caller)}
                </li>`,
            )
      }`,
  );
}
