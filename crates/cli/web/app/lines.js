// A function's lines in the side panel, with their source where the server may show it.

import { html } from "lit-html";
import { selection } from "app/address.js";
import { Resource, boot } from "app/api.js";
import { percent } from "app/format.js";
import { fileOf, remembered } from "app/functions.js";

/** @typedef {import("app/profile-page.js").View} View */

/** @type {Resource<Listing>} */
const resource = new Resource("source", {});

const costsOf = remembered((/** @type {View} */ { profile: { lines }, metric }, /** @type {number} */ id) => {
  /** @type {Map<number, number>} */
  const costs = new Map();
  lines.inclusive[metric]?.forEach((cost, row) => {
    if (lines.function[row] === id && cost > 0) costs.set(lines.number[row], cost);
  });
  return costs;
});

/** @param {View} view @param {number} id */
export function linesSection(view, id) {
  const { profile, metric, mean } = view;
  const [{ functions }, costs] = [profile, costsOf(view, id)];
  if (costs.size === 0) return "";
  const listing = boot.profile
    ? null
    : resource.want({
        ...selection(),
        name: functions.name[id],
        line: functions.line[id],
        file: fileOf(functions, id),
        metric,
      });
  const bare = () => [...costs.keys()].sort((a, b) => a - b).map((number) => ({ number, text: null }));
  const line = (/** @type {Listing["lines"][0]} */ { number, text }) => {
    const cost = costs.get(number) ?? 0;
    const share = cost / profile.inclusive[metric][id];
    return html`<tr .style=${`--share: ${share}`} title=${cost > 0 ? mean(cost) : ""}>
      <th scope="row">${cost > 0 ? percent(share) : ""}</th>
      <td class="quiet">${number || "?"}</td>
      <td><code>${text ?? (cost > 0 ? mean(cost) : "")}</code></td>
    </tr>`;
  };
  return html`<h3>Lines</h3>
    <div class="listing" tabindex="0" role="region" aria-label="Lines">
      <table>
        ${(listing?.lines ?? bare()).map(line)}
      </table>
    </div>
    ${listing?.withheld ? html`<p class="hint">The file ${listing.withheld}.</p>` : ""}
    ${costs.has(0) && profile.lines.caveat ? html`<p class="hint">${profile.lines.caveat}</p>` : ""}`;
}
