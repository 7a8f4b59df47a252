// The run list.

import { html } from "lit-html";
import { adjust, amended, link, params, queryString, selection } from "app/address.js";
import { Resource, server } from "app/api.js";
import {
  baselineBanner,
  destination,
  emptyFolder,
  filterBar,
  frozenSelection,
  olderRuns,
  runningNow,
  summary,
} from "app/filters.js";
import { amount, count, counted, moment, peakMemory } from "app/format.js";
import { splitBar } from "app/io.js";
import { pending } from "app/source.js";
import { table } from "app/table.js";
import { cutAtStart, exportMenu, meter, statusBadge, subject, tags } from "app/widgets.js";

/** @type {Resource<RunList>} */
const list = new Resource("runs", { live: true });

/** Of the runs that have been listed, since two may be picked on different pages. @type {Map<string, number>} */
const starts = new Map();

export function runsPage() {
  const { sort, ascending, page, picked, opened } = params();
  // Rows that move are hard to pick.
  const runs = list.want({ ...selection(), sort, ascending, page }, Boolean(picked));
  const ids = picked?.split(",") ?? [];
  return (
    emptyFolder() ??
    html` ${baselineBanner()} ${runningNow()} ${filterBar()}
    ${
      runs
        ? html`${olderRuns(runs)}${summary(runs.trend)}
            <section class="card runs">
              ${actions(runs, ids)}
              ${
                runs.matched === 0
                  ? nothing()
                  : table({
                      columns: columns(runs, ids),
                      rows: runs.rows.flatMap((run) => (run.id === opened ? [run, ...run.children] : run)),
                      sort: "started",
                      key: (run) => run.id,
                      rowClass: (run) => (run.damage ? "damaged" : ids.includes(run.id) ? "chosen" : ""),
                    })
              }
              ${pager(runs)}
            </section>`
        : pending(list)
    }`
  );
}

function nothing() {
  if (server.status?.runs === 0) return html`<p class="nothing">No run has ended yet.</p>`;
  return html`<p class="nothing">
    No run matches. <a href=${link("runs", { baseline: params().baseline })}>Clear the filters</a>
  </p>`;
}

/** @param {RunList} runs @param {string[]} ids */
function actions(runs, ids) {
  if (runs.matched === 0) return "";
  const chosen = ids.length > 0 ? { ids: ids.join(",") } : frozenSelection(runs.newest);
  const which = ids.length > 0 ? "picked" : "all";
  const { baseline } = params();
  for (const run of runs.rows) starts.set(run.id, run.started);
  const age = (/** @type {string} */ id) => starts.get(id) ?? 0;
  // Where they fit in an address, the ids keep out runs that arrive late with an early start.
  const isOnOnePage = ids.length === 0 && runs.rows.length === runs.matched;
  const fixed = isOnOnePage ? { ids: runs.rows.map((run) => run.id).join(",") } : chosen;
  const [before, after] = [...ids].sort((a, b) => age(a) - age(b)).map((id) => queryString({ ids: id }));
  return html`<header>
    <h1>${ids.length > 0 ? `${count(ids.length)} of ` : ""}${counted(runs.matched, "run")}</h1>
    ${ids.length > 0 ? html`<a href=${amended({ picked: null })}>Clear</a>` : ""}
    <div class="actions">
      ${ids.length === 2 && !baseline ? html`<a class="button primary" href=${link("compare", { before, after })}>Compare the two</a>` : ""}
      <a class="button ${baseline ? "primary" : ""}" href=${destination(chosen)}
        >${baseline ? "Compare" : "Merge"} ${which}</a
      >
      ${baseline ? "" : html`<a class="button" href=${amended({ baseline: queryString(fixed), picked: null })}>Use as baseline</a>`}
      ${exportMenu("export", chosen)}
    </div>
  </header>`;
}

/** @param {RunList} runs @param {string[]} ids @returns {Column<RunEntry>[]} */
function columns(runs, ids) {
  const longest = Math.max(...runs.rows.map((run) => run.duration ?? 0));
  const hasSeveralHosts = new Set(runs.rows.map((run) => run.host).filter(Boolean)).size > 1;
  const toggle = (/** @type {string} */ id) =>
    adjust({ picked: (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join(",") });
  const pick = (/** @type {RunEntry} */ run) =>
    html`<label
      ><input
        type="checkbox"
        aria-label="Pick this run"
        .checked=${ids.includes(run.id)}
        ?disabled=${Boolean(run.damage)}
        @change=${() => toggle(run.id)}
    /></label>`;
  const children = new Set(runs.rows.flatMap((run) => run.children));
  const processes = (/** @type {RunEntry} */ { id, processes }) => {
    const isOpen = params().opened === id;
    return html`<a class="tag mark" aria-expanded=${isOpen} href=${amended({ opened: isOpen ? null : id })}
      >${count(processes)} processes</a
    >`;
  };
  const describe = (/** @type {RunEntry} */ run) =>
    run.damage
      ? html`<div class="line" title="${run.file}: ${run.damage}">
          <span class="tag failed">damaged</span><span class="target">${cutAtStart(run.file)}</span
          ><span class="cause">${run.damage}</span>
        </div>`
      : html`<div class="line">
          ${children.has(run) ? html`<span class="quiet" title="A child process">↳</span>` : ""}
          <a class="target" href=${destination({ ids: run.id })} title=${run.target ?? run.file}
            >${subject(run, run.file)}</a
          ><span class="tags"
            >${run.processes > 1 ? processes(run) : ""}${tags(run)}${hasSeveralHosts && run.host ? html`<span class="tag">${run.host}</span>` : ""}</span
          >
        </div>`;
  /** @type {Column<RunEntry>} */
  const afterResponse = {
    key: "after",
    title: "After response",
    style: "number extra quiet",
    cell: (run) => (run.afterResponse === null ? "" : `+${amount("wall", run.afterResponse)}`),
  };
  return [
    { key: "pick", title: "", style: "", cell: pick },
    { key: "started", title: "Time", style: "quiet", order: true, cell: (run) => moment(run.started) },
    { key: "target", title: "URL or command", style: "wide", order: true, cell: describe },
    { key: "status", title: "Status", style: "number", order: true, cell: statusBadge },
    {
      key: "duration",
      title: "Duration",
      style: "number",
      order: true,
      cell: (run) => meter(amount("wall", run.duration), (run.duration ?? 0) / longest),
    },
    ...(runs.rows.some((run) => run.afterResponse !== null) ? [afterResponse] : []),
    { key: "split", title: "By kind", style: "extra", cell: (run) => splitBar(run.split) },
    {
      key: "cpu",
      title: "CPU time",
      style: "number extra quiet",
      order: true,
      cell: (run) => amount("cpu", run.cpu),
    },
    {
      key: "peak",
      title: "Peak memory",
      style: "number extra quiet",
      order: true,
      cell: (run) => peakMemory(run),
    },
    {
      key: "queries",
      title: "Queries",
      style: "number extra quiet",
      order: true,
      cell: (run) => amount("calls", run.queries),
    },
  ];
}

/** @param {RunList} runs */
function pager({ matched, page, pageRows, rows }) {
  if (matched <= pageRows) return "";
  const first = page * pageRows;
  const turn = (/** @type {string} */ text, /** @type {number} */ to) =>
    html`<a class="button" href=${amended({ page: to || null })} @click=${() => scrollTo(0, 0)}>${text}</a>`;
  return html`<p class="pager">
    ${count(first + 1)}–${count(first + rows.length)} of ${count(matched)}
    ${page > 0 ? turn("Previous", page - 1) : ""} ${first + pageRows < matched ? turn("Next", page + 1) : ""}
  </p>`;
}
