// Runs grouped by route.

import { html } from "lit-html";
import { link, params, selection } from "app/address.js";
import { Resource } from "app/api.js";
import {
  baselineBanner,
  destination,
  emptyFolder,
  filterBar,
  filters,
  frozenSelection,
  summary,
} from "app/filters.js";
import { amount, count, counted, percent } from "app/format.js";
import { sparkline } from "app/plot.js";
import { pending } from "app/source.js";
import { sortedTable } from "app/table.js";
import { exportMenu, meter } from "app/widgets.js";

/** @type {Resource<RouteList>} */
const list = new Resource("routes", { live: true });

export function routesPage() {
  const routes = list.want(selection());
  return (
    emptyFolder() ??
    html` ${baselineBanner()} ${filterBar()}
    ${
      routes
        ? html`${summary(routes.trend)}
            <section class="card routes">
              <header>
                <h1>${counted(routes.routes.length, "route")}</h1>
                <span class="hint"
                  >Triggered, slow-only and cut-short runs are in none of these figures.</span
                >
                <div class="actions">
                  ${exportMenu("export", { ...frozenSelection(routes.newest), kind: params().kind ?? "typical" })}
                </div>
              </header>
              ${sortedTable({ columns: columns(routes), rows: routes.routes, sort: "share" })}
            </section>`
        : pending(list)
    }`
  );
}

/** @param {RouteList} routes @returns {Column<Route>[]} */
function columns({ newest }) {
  const name = (/** @type {Route} */ route) =>
    html`<div class="line">
      <a class="target" title=${route.name} href=${link("runs", { ...filters(), route: route.name })}
        >${route.name}</a
      >${
        route.others > 0
          ? html`<span class="tags"><span class="tag">${count(route.others)} left out</span></span>`
          : ""
      }
    </div>`;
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
      title: "Runs",
      style: "number extra quiet",
      order: ({ trend }) => trend.count,
      cell: ({ trend }) => count(trend.count),
    },
    duration("median", "Median", "number"),
    duration("p95", "95th", "number"),
    { key: "trend", title: "Over time", style: "extra", cell: ({ trend }) => sparkline(trend) },
    {
      key: "share",
      title: "Share of all time",
      style: "number extra",
      order: (route) => route.share,
      cell: ({ share }) => meter(percent(share), share),
    },
    { key: "open", title: "", style: "number", cell: open },
  ];
}
