// What the run list and the route list share: filters, the summary and the empty folder.

import { html } from "lit-html";
import { amended, go, link, params, parse, queryString, selection } from "app/address.js";
import { server } from "app/api.js";
import { amount, count, moment } from "app/format.js";
import "app/plot.js";
import { FRESH_LIST, cutAtStart, figure, message, notice, searchBox } from "app/widgets.js";

/** @type {[parameter: string, title: string, options: [value: string, text: string][]][]} */
const MENUS = [
  [
    "minutes",
    "Period",
    [
      ["", "Any time"],
      ["15", "Last 15 minutes"],
      ["60", "Last hour"],
      ["1440", "Last 24 hours"],
      ["10080", "Last 7 days"],
    ],
  ],
  [
    "status",
    "Status",
    [
      ["", "Any status"],
      ["ok", "Succeeded"],
      ["failed", "Failed"],
      ["4xx", "4xx"],
      ["5xx", "5xx"],
      ["killed", "Killed"],
    ],
  ],
  [
    "kind",
    "Kind",
    [
      ["", "Any kind"],
      ["typical", "Typical"],
      ["slow", "Slow only"],
      ["triggered", "Triggered"],
    ],
  ],
  [
    "mode",
    "Mode",
    [
      ["", "Any mode"],
      ["hierarchical", "Hierarchical"],
      ["sampled", "Sampled"],
    ],
  ],
];

export function filterBar() {
  const now = params();
  const menus = MENUS.map(([name, title, options]) => {
    const replaced = name === "minutes" ? { from: null, to: null } : {};
    const changed = (/** @type {{ target: HTMLSelectElement }} */ event) =>
      go(amended({ [name]: event.target.value, ...FRESH_LIST, ...replaced }));
    return html`<select class=${now[name] ? "set" : ""} aria-label=${title} @change=${changed}>
      ${options.map(
        ([value, text]) =>
          html`<option value=${value} .selected=${value === (now[name] ?? "")}>${text}</option>`,
      )}
    </select>`;
  });
  const chip = (/** @type {string} */ text, /** @type {Params} */ without) =>
    html`<a class="chip" title="Remove this filter" href=${amended({ ...without, ...FRESH_LIST })}
      ><span>${text}</span></a
    >`;
  return html`<div class="toolbar filters">
    ${searchBox("q", "Search URLs, hosts and labels")} ${searchBox("slower", "Slower than (ms)", "")} ${menus}
    ${now.band ? chip(now.band === "slowest" ? "The slowest 5%" : "The middle half", { band: null }) : ""}
    ${/^\d+$/.test(now.status ?? "") ? chip(`Status ${now.status}`, { status: null }) : ""}
    ${now.route ? chip(`Route ${now.route}`, { route: null }) : ""}
    ${now.from ? chip(`From ${moment(Number(now.from))}`, { from: null }) : ""}
    ${now.to ? chip(`Until ${moment(Number(now.to))}`, { to: null }) : ""}
    ${now.ids || now.except ? chip("Picked runs", { ids: null, except: null }) : ""}
  </div>`;
}

/** The filters of this page, for a link to another list. */
export function filters() {
  const { minutes, from, baseline } = params();
  return { ...selection(), minutes, from, baseline };
}

/** The runs that match now, without those still to come. @param {number} newest */
export function frozenSelection(newest) {
  return { ...selection(), to: newest };
}

/** Where runs lead: to their profile, or to a comparison once a baseline is set. @param {Params} runs */
export function destination(runs) {
  const { baseline } = params();
  return baseline ? link("compare", { before: baseline, after: queryString(runs) }) : link("profile", runs);
}

export function baselineBanner() {
  const { baseline } = params();
  if (!baseline) return "";
  return html`<p class="banner">
    <span
      >Now pick what to compare with <a href=${link("profile", parse(baseline))}>the baseline</a>: one run,
      several, or all that match a filter.</span
    ><a class="button" href=${amended({ baseline: null })}>Cancel</a>
  </p>`;
}

/** The processes that have run for five seconds or more, as `xhprof top` has them. */
export function runningNow() {
  const processes = server.status?.running ?? [];
  if (processes.length === 0) return "";
  const row = (/** @type {Presence} */ { id, host, pid, task, age_ns, state, call, place, for_ns, stack }) =>
    html`<tr data-key=${id}>
      <td class="quiet extra" title=${host ?? ""}>${pid}</td>
      <td class="wide">
        <details>
          <summary>
            <b>${cutAtStart(task)}</b> <code>${call}</code>
            <span class="quiet"
              >${for_ns < 5e8 ? "" : `for ${amount("wall", for_ns)}`} ${place ? `at ${place}` : ""}</span
            >
          </summary>
          <ol>
            ${stack.map(([name, at]) => html`<li><code>${name}</code> <span class="quiet">${at}</span></li>`)}
          </ol>
        </details>
      </td>
      <td>${state}</td>
      <td class="number">${amount("wall", age_ns)}</td>
    </tr>`;
  return html`<section class="card running" aria-label="Running now">
    <header>
      <h2>Running now</h2>
      <span class="hint">Processes that have been profiled for five seconds or more.</span>
    </header>
    <table>
      <thead>
        <tr>
          <th class="extra">PID</th>
          <th class="wide">Route or job, and its present call</th>
          <th>State</th>
          <th class="number">Age</th>
        </tr>
      </thead>
      <tbody>
        ${processes.map(row)}
      </tbody>
    </table>
  </section>`;
}

/** @param {{ cutAt: number | null }} list */
export function olderRuns({ cutAt }) {
  if (cutAt === null || Number(selection().from ?? 0) > cutAt) return "";
  return notice(
    html`There are too many runs to load at once, so this starts at ${moment(cutAt)}.
      <a href=${amended({ to: cutAt, minutes: null, ...FRESH_LIST })}>Show earlier runs</a>`,
  );
}

/** @param {Trend} trend */
export function summary(trend) {
  if (trend.count < 2) return "";
  return html`<section class="card summary">
    <dl>
      ${figure("Typical runs", html`<i class="key count"></i><span title="Left out are triggered, slow-only and cut-short runs, and those of a route's rarer mode">${count(trend.count)}</span>`)}
      ${figure("Median", html`<i class="key median"></i>${amount("wall", trend.median)}`)}
      ${figure("95th percentile", html`<i class="key p95"></i>${amount("wall", trend.p95)}`)}
    </dl>
    <trend-plot
      role="img"
      aria-label="Median and 95th percentile of the duration over time"
      .trend=${trend}
    ></trend-plot>
  </section>`;
}

/** What stands in place of a list while the folder has no runs. */
export function emptyFolder() {
  const { status } = server;
  if (!status || status.runs > 0 || status.running.length > 0) return null;
  if (status.version === 0 || status.waiting > 0) return html`<p class="loading">Reading the folder…</p>`;
  const quoted = (/** @type {string} */ path) =>
    /^[\w/.-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  return message(
    "No profiles yet",
    html` <p>Runs show here as soon as they are saved in <code>${status.folder}</code>.</p>
      <h2>Profile a command</h2>
      <pre>xhprof run -o ${quoted(`${status.folder}/first.xhprof.json`)} -- php script.php</pre>
      <h2>Profile a site</h2>
      <p>Add this to <code>php.ini</code>, let PHP write to the folder, and reload PHP-FPM.</p>
      <pre>
xhprof.auto_start = hierarchical
xhprof.output_dir = "${status.folder}"</pre>
      <h2>Keep your XHGui or Buggregator client</h2>
      <p>Point it at the first or the second of these.</p>
      <pre>
${location.origin}/run/import${location.search}
${location.origin}/api/profiler/store${location.search}</pre>`,
  );
}
