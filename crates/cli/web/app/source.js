// Says which runs a page shows, or why it shows none.

import { html } from "lit-html";
import { link, params, parse } from "app/address.js";
import { boot, server } from "app/api.js";
import { count, counted, period } from "app/format.js";
import { cutAtStart, message, subject } from "app/widgets.js";

const [NOT_FOUND, MIXED_MODES] = [404, 409];

/** @param {{ source: Source, facts: Facts }} runs */
export function title({ source, facts }) {
  const route = source.route === "other" ? null : source.route;
  // All requests of an application share its script, which says nothing of them.
  if (source.runs > 1 && (route || !boot.profile)) return cutAtStart(route ?? "Several routes");
  return subject(facts, source.file ?? route ?? "Profile");
}

/** @param {Source} source */
export function extent({ runs, processes, matched, isPartial, band, first, last }) {
  const size =
    runs < matched ? `The newest ${count(runs)} of ${counted(matched, "run")}` : counted(runs, "run");
  return [
    band && { middle: "The middle half", slowest: "The slowest 5%" }[band],
    isPartial ? `${size} so far` : matched > 1 && size,
    processes > runs && `${count(processes)} processes`,
    first > 0 && period(first, last),
  ]
    .filter(Boolean)
    .join(", ");
}

/** What stands in for data that has not come. @param {{ failure: import("app/api.js").Refusal | null }} resource */
export function pending({ failure }) {
  const isIndexing = !server.status?.version || server.status.waiting > 0;
  if (!failure || (failure.status === NOT_FOUND && isIndexing))
    return html`<p class="loading">Reading profiles…</p>`;
  const { before, after } = params();
  const isMixed = failure.status === MIXED_MODES;
  const ways = isMixed
    ? html`<a class="button primary" href=${link("runs", { baseline: before, mode: failure.mode })}
          >Pick ${failure.mode} runs to compare</a
        >
        <a class="button" href=${link("profile", parse(before))}>Open the first</a>
        <a class="button" href=${link("profile", parse(after))}>Open the second</a>`
    : "";
  return message(
    isMixed ? "These cannot be compared" : "Cannot show this",
    html`<p class="cause">${failure.message}.</p>
      <p class="actions">${ways}<a class="button" href=${link("runs")}>All runs</a></p>`,
  );
}
