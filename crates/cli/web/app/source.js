// Says which runs a page shows, or why it shows none.

import { html } from "lit-html";
import { amended, link, page, params, parse, queryString } from "app/address.js";
import { server } from "app/api.js";
import { count, counted, period } from "app/format.js";
import { message, subject } from "app/widgets.js";

const [NOT_FOUND, MIXED_MODES] = [404, 409];

/** @param {{ source: Source, facts: Facts }} runs */
export function title({ source, facts }) {
  return subject(facts, source.route ?? source.file ?? (source.runs > 1 ? "Several routes" : "Profile"));
}

/** @param {Source} source */
export function extent({ runs, processes, matched, isPartial, first, last }) {
  const size =
    runs < matched ? `The newest ${count(runs)} of ${counted(matched, "run")}` : counted(runs, "run");
  return [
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
  const ways =
    failure.status !== MIXED_MODES
      ? ""
      : ["hierarchical", "sampled"].map(
          (mode) =>
            html`<a class="button primary" href=${amended(narrowedTo(mode))}>Only the ${mode} runs</a>`,
        );
  return message(
    ways ? "Pick one mode" : "Cannot show this",
    html`<p class="cause">${failure.message}.</p>
      <p class="actions">${ways}<a class="button" href=${link("runs")}>All runs</a></p>`,
  );
}

/** @param {string} mode @returns {Params} */
function narrowedTo(mode) {
  const side = (/** @type {string} */ name) => queryString({ ...parse(params()[name]), mode });
  return page() === "compare" ? { before: side("before"), after: side("after") } : { mode };
}
