// What held a run's memory at its end, and how that memory grew.

import { html } from "lit-html";
import { amount, count } from "app/format.js";
import { functionAddress } from "app/functions.js";
import { meter, notice } from "app/widgets.js";

/** @param {Heap} heap @param {FunctionTable} functions */
export function memoryPane({ bytes, isComplete, holders, classes, usage, remainder }, functions) {
  const most = Math.max(1, ...usage);
  const size = (/** @type {number} */ part) => meter(amount("live", part), part / bytes);
  const course = `Memory over time: ${amount("live", most)} at most, ${amount("live", bytes)} at the end`;
  return html`<div class="memory">
    ${isComplete ? "" : notice("The heap was too large to walk it all, so holders may hold more.")}
    ${remainder ? notice(remainder) : ""}
    <h3>${course}</h3>
    <div class="usage" role="img" aria-label=${course}>
      ${usage.map((used) => html`<i title=${amount("live", used)} .style=${`--share: ${used / most}`}></i>`)}
    </div>
    <table aria-label="Holders">
      <thead>
        <tr>
          <th class="wide">Holder at the end</th>
          <th class="number">Holds</th>
        </tr>
      </thead>
      ${holders.map(
        (holder) =>
          html`<tr>
            <td class="wide">
              ${holder.name}
              ${holder.origin ? html`<div class="issuer">allocated <a href=${functionAddress(functions, holder.function ?? 0)}>${holder.origin}</a></div>` : ""}
            </td>
            <td class="number">${size(holder.bytes)}</td>
          </tr>`,
      )}
    </table>
    <table aria-label="Objects">
      <thead>
        <tr>
          <th class="wide">Class</th>
          <th class="number">Objects</th>
          <th class="number">Size</th>
        </tr>
      </thead>
      ${classes.map(
        ([name, objects, own]) =>
          html`<tr>
            <td class="wide">${name}</td>
            <td class="number">${count(objects)}</td>
            <td class="number">${size(own)}</td>
          </tr>`,
      )}
    </table>
  </div>`;
}
