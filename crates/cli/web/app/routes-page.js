// Runs grouped by route.

import { html } from "lit-html";
import { link, params, queryString, selection } from "app/address.js";
import { Resource } from "app/api.js";
import {
  baselineBanner,
  destination,
  emptyFolder,
  filterBar,
  filters,
  frozenSelection,
  olderRuns,
  runningNow,
  summary,
} from "app/filters.js";
import { amount, count, counted, percent } from "app/format.js";
import { sparkline } from "app/plot.js";
import { pending } from "app/source.js";
import { sortedTable } from "app/table.js";
import { cutAtStart, exportMenu, meter } from "app/widgets.js";

const CAUSES_SHOWN = 3;

/** @type {Resource<RouteList>} */
const list = new Resource("routes", { live: true });

export function routesPage() {
  const routes = list.want(selection());
  return (
    emptyFolder() ??
    html` ${baselineBanner()} ${runningNow()} ${filterBar()}
    ${
      routes
        ? html`${olderRuns(routes)}${summary(routes.trend)}
            <section class="card routes">
              <header>
                <h1>${counted(routes.routes.length, "route")}</h1>
                <span class="hint"
                  >Times end with the response. Triggered, slow-only and cut-short runs are in none of
                  them.</span
                >
                <div class="actions">
                  ${exportMenu("export", { ...frozenSelection(routes.newest), kind: params().kind ?? "typical" })}
                </div>
              </header>
              ${sortedTable({ columns: columns(routes), rows: routes.routes, sort: "share", key: (route) => route.name })}
            </section>`
        : pending(list)
    }`
  );
}

/** @param {RouteList} routes @returns {Column<Route>[]} */
function columns({ newest, routes }) {
  const band = (/** @type {Route} */ { name }, /** @type {string} */ band) =>
    queryString({ ...frozenSelection(newest), route: name, band });
  const cause = (/** @type {Route["causes"][0]} */ { kind, title, percent, what }) =>
    html`<span
      ><i class="swatch part-${kind}"></i>${title} ${percent}%${what ? html` <code>${what}</code>` : ""}</span
    >`;
  const slowest = (/** @type {Route} */ route) => {
    const causes = route.causes.slice(0, CAUSES_SHOWN).map(cause);
    const address =
      route.trend.count > 3
        ? link("compare", { before: band(route, "middle"), after: band(route, "slowest") })
        : link("profile", { ids: route.slowestRun });
    return causes.length === 0
      ? ""
      : html`<a class="causes" href=${address} title="Compare its slowest runs with its typical ones"
          ><span>Slowest 5%:</span>${causes}</a
        >`;
  };
  const name = (/** @type {Route} */ route) =>
    html`<div class="line">
        <a class="target" title=${route.name} href=${link("runs", { ...filters(), route: route.name })}
          >${cutAtStart(route.name)}</a
        >${route.killed > 0 ? html`<a class="tag failed" href=${link("runs", { ...filters(), route: route.name, status: "killed" })}>${count(route.killed)} killed</a>` : ""}${
          route.others > 0
            ? html`<span class="tags"><span class="tag">${count(route.others)} left out</span></span>`
            : ""
        }
      </div>
      ${slowest(route)}`;
  /** @type {Column<Route>} */
  const afterResponse = {
    key: "after",
    title: "After response",
    style: "number extra quiet",
    order: (route) => route.afterResponse ?? -1,
    cell: (route) => (route.afterResponse === null ? "" : `+${amount("wall", route.afterResponse)}`),
  };
  const open = (/** @type {Route} */ route) =>
    route.trend.count === 0
      ? ""
      : html`<a
          class="button small"
          href=${destination({ ...frozenSelection(newest), route: route.name, kind: "typical" })}
          >${params().baseline ? "Compare" : "Profile"}</a
        >`;
  /** @type {(key: "median" | "p95", title: string, style: string) => Column<Route>} */
  const duration = (key, title, style) => ({
    key,
    title,
    style,
    order: ({ trend }) => trend[key] ?? -1,
    cell: ({ trend }) => amount("wall", trend[key]),
  });
  return [
    { key: "name", title: "Route", style: "wide", order: (route) => route.name, cell: name },
    {
      key: "count",
      title: "Requests",
      style: "number extra quiet",
      order: (route) => route.requests,
      cell: (route) => count(route.requests),
    },
    duration("median", "Median", "number extra"),
    duration("p95", "95th", "number"),
    ...(routes.some((route) => route.afterResponse !== null) ? [afterResponse] : []),
    { key: "trend", title: "Over time", style: "extra", cell: ({ trend }) => sparkline(trend) },
    {
      key: "share",
      title: "Share",
      style: "number extra",
      order: (route) => route.share,
      cell: ({ share }) => meter(percent(share), share),
    },
    { key: "open", title: "", style: "number extra", cell: open },
  ];
}
