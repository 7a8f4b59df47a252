// One run along its time, and the side panel for one of its bars.

import { html } from "lit-html";
import { adjust, amended, choose, go, params } from "app/address.js";
import { Resource, boot } from "app/api.js";
import { amount, count } from "app/format.js";
import { closablePanel } from "app/function-panel.js";
import { colourClass, functionLink, remembered, shortPlace, splitName } from "app/functions.js";
import { pending } from "app/source.js";
import { boxesOf, decorate, nameOf, stack } from "app/timeline-scene.js";
import { figure, legendOf, notice, searchBox } from "app/widgets.js";

/** @typedef {import("app/timeline-scene.js").Bar} Bar */
/** @typedef {import("app/timeline-scene.js").Stretch} Stretch */

const SHORTEST_STRETCH_NS = 2000;
const LETTER_PIXELS = 6.6;
const FRAMES_SHOWN = 200;
/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 150;
/** @type {Record<string, string | undefined>} */
const STYLES = { sql: "kind-query", cache: "kind-cache", http: "kind-http", wait: "kind-builtin" };

/** @type {Resource<Timeline>} */
const resource = new Resource("timeline", {});

/** What the mouse has done that the address does not have yet.
 * @type {{ stretch: Stretch, address: string, timer: ReturnType<typeof setTimeout> } | null} */
let moving = null;

const stackOf = remembered(stack);
const stylesOf = remembered((/** @type {Timeline} */ { labels }, /** @type {FunctionTable} */ functions) =>
  labels.map(
    (label) =>
      STYLES[label.kind] ??
      (label.function === null ? "kind-marker" : colourClass(functions, label.function)),
  ),
);
const searchOf = remembered((/** @type {Timeline} */ { labels, tracks }, /** @type {string} */ text) => {
  if (!text) return null;
  const matches = labels.map((label) => `${label.text}\n${label.site ?? ""}`.toLowerCase().includes(text));
  const bars = tracks.flatMap(({ label }, track) =>
    label.flatMap((id, index) => (matches[id] ? [{ track, index }] : [])),
  );
  return {
    matches,
    bars: bars.sort((a, b) => tracks[a.track].start[a.index] - tracks[b.track].start[b.index]),
  };
});

/** @param {Timeline} timeline @param {Stretch} stretch @returns {Stretch} */
function within({ length }, [from, to]) {
  const width = Math.min(length, Math.max(SHORTEST_STRETCH_NS, to - from));
  const start = Math.max(0, Math.min(length - width, (from + to - width) / 2));
  return [start, start + width];
}

/** @param {Timeline} timeline @returns {Stretch} */
function stretchOf(timeline) {
  const [from, to] = params().stretch?.split("-").map(Number) ?? [];
  if (moving?.address === location.hash) return moving.stretch;
  return from < to ? within(timeline, [from, to]) : [0, timeline.length];
}

/** @param {Timeline} timeline @param {Stretch} wanted */
function stretchText(timeline, wanted) {
  const [from, to] = within(timeline, wanted).map(Math.round);
  return to - from >= timeline.length ? null : `${from}-${to}`;
}

/** @param {Timeline} timeline @param {number} from @param {number} to in shares of the present stretch */
function shifted(timeline, from, to) {
  const [start, end] = stretchOf(timeline);
  return within(timeline, [start + from * (end - start), start + to * (end - start)]);
}

/** @param {Timeline} timeline @param {number} from @param {number} to */
function move(timeline, from, to) {
  const [stretch, address] = [shifted(timeline, from, to), location.hash];
  clearTimeout(moving?.timer);
  const keep = () => {
    moving = null;
    if (address === location.hash) adjust({ stretch: stretchText(timeline, stretch) });
  };
  moving = { stretch, address, timer: setTimeout(keep, ADDRESS_DELAY_MS) };
}

/** @param {Timeline} timeline @param {Bar} bar @param {boolean} zooms */
function addressOf(timeline, { track, index }, zooms) {
  const [start, length] = [timeline.tracks[track].start[index], timeline.tracks[track].length[index]];
  const stretch = stretchText(
    timeline,
    zooms ? [start - length / 10, start + length * 1.1] : stretchOf(timeline),
  );
  return amended({ ...choose("bar", `${track}.${index}`), stretch });
}

/** @param {Timeline} timeline @returns {Bar | null} */
function chosenBar({ tracks }) {
  const [track, index] = params().bar?.split(".").map(Number) ?? [];
  return tracks[track]?.start[index] === undefined ? null : { track, index };
}

/** @param {Timeline} timeline @param {Bar} bar */
function timesOf({ tracks }, { track, index }) {
  const { start, length, busy, count: calls } = tracks[track];
  const [own, whole] = [amount("wall", busy[index]), amount("wall", length[index])];
  const merged = calls[index] > 1 ? `${count(calls[index])} short calls, merged: ` : "";
  return `${merged}${own === whole ? own : `${own} within ${whole}`}, from ${amount("wall", start[index])}`;
}

/** @param {FunctionTable} functions @param {Params} runs @returns {{ pane: unknown, panel: unknown }} */
export function timelineParts(functions, runs) {
  const timeline = boot.timeline ?? resource.want(runs);
  if (!timeline) return { pane: pending(resource), panel: null };
  const chosen = chosenBar(timeline);
  return { pane: pane(timeline, functions, chosen), panel: chosen && barPanel(timeline, functions, chosen) };
}

/** @param {Timeline} timeline @param {FunctionTable} functions @param {Bar | null} chosen */
function pane(timeline, functions, chosen) {
  const { places, height } = stackOf(timeline);
  const search = searchOf(timeline, (params().what ?? "").trim().toLowerCase());
  const look = {
    styles: stylesOf(timeline, functions),
    matches: search?.matches ?? null,
    chosen,
    shorten: (/** @type {string} */ name, /** @type {number} */ pixels) =>
      (name.length * LETTER_PIXELS < pixels || name.includes(" ") ? name : splitName(name)[1]).slice(0, 400),
  };
  const step = (/** @type {number} */ from, /** @type {number} */ to) => () => move(timeline, from, to);
  /** @type {import("app/bar-chart.js").Picture<Bar>} */
  const picture = {
    scene: (pixels) => ({ boxes: boxesOf(timeline, places, stretchOf(timeline), pixels, look), height }),
    decorate: (brush, pixels) => decorate(brush, timeline, places, stretchOf(timeline), pixels),
    describe: (bar) =>
      html`<strong>${nameOf(timeline, bar)}</strong>
        <span class="place">${timeline.labels[timeline.tracks[bar.track].label[bar.index]].site}</span>
        <span>${timesOf(timeline, bar)}</span>`,
    pick: (bar) => go(addressOf(timeline, bar, false)),
    pickAgain: (bar) => go(addressOf(timeline, bar, true)),
    move: (from, to) => move(timeline, from, to),
    keys: {
      "+": step(0.25, 0.75),
      "=": step(0.25, 0.75),
      "-": step(-0.5, 1.5),
      Backspace: step(-0.5, 1.5),
      a: step(-0.25, 0.75),
      d: step(0.25, 1.25),
    },
  };
  const zoom = (/** @type {string} */ text, /** @type {Stretch} */ stretch) =>
    html`<a href=${amended({ stretch: stretchText(timeline, stretch) })}>${text}</a>`;
  const position =
    search?.bars.findIndex((bar) => bar.track === chosen?.track && bar.index === chosen.index) ?? -1;
  const next = search?.bars[(position + 1) % search.bars.length];
  return html`<div class="toolbar">
      ${searchBox("what", "Search the timeline")}
      <nav class="choices" aria-label="Zoom">
        ${zoom("Zoom in", shifted(timeline, 0.25, 0.75))}${zoom("Zoom out", shifted(timeline, -0.5, 1.5))}${zoom("All", [0, timeline.length])}
      </nav>
      <output class="result"
        >${search && (next ? html`${position < 0 ? "" : `${count(position + 1)} of `}${count(search.bars.length)} found <a href=${addressOf(timeline, next, true)}>Next</a>` : "No matches")}</output
      >
    </div>
    ${places.some(({ isCut }) => isCut) ? notice("The run has more rows than fit here. The trace export has them all.") : ""}
    <p class="trail hint">Drag to pan, Ctrl and the wheel to zoom, click for the stack. ${timeline.caveat}</p>
    <bar-chart
      class="timeline"
      tabindex="0"
      role="application"
      .picture=${picture}
      aria-label="Timeline. Arrow keys move, Enter shows the stack, plus and minus zoom, A and D pan."
    ></bar-chart>
    ${legendOf([
      ["SQL", ["kind-query"]],
      ["Cache", ["kind-cache"]],
      ["HTTP", ["kind-http"]],
      ["Other wait or builtin", ["kind-builtin"]],
      ["Span, template, hook or job", ["kind-section"]],
      ["Several, merged", ["kind-marker striped"]],
    ])}`;
}

/** Innermost first, each with the line that it stood at if that is known.
 * @param {Timeline} timeline @param {Bar} bar @returns {[id: number, place: string | null][]} */
function stackAt({ tracks, labels, frames }, { track, index }) {
  const { label, row, content } = tracks[track];
  /** @type {[number, string | null][]} */
  const calls = [];
  for (let frame = labels[label[index]].frame ?? 0; frame !== 0; frame = frames[frame][0]) {
    calls.push([frames[frame][1], frames[frame][2]]);
  }
  for (let at = index, depth = row[index]; content === "calls" && at >= 0 && depth >= 0; at--) {
    if (row[at] !== depth) continue;
    calls.push([labels[label[at]].function ?? 0, null]);
    depth--;
  }
  return calls;
}

/** @param {Timeline} timeline @param {FunctionTable} functions @param {Bar} bar */
function barPanel(timeline, functions, bar) {
  const { start, busy, count: calls, label } = timeline.tracks[bar.track];
  const [{ site }, frames] = [timeline.labels[label[bar.index]], stackAt(timeline, bar)];
  return closablePanel(
    nameOf(timeline, bar),
    html`${site ? html`<p class="location">${site}</p>` : ""}
      <p class="actions"><a class="button small" href=${addressOf(timeline, bar, true)}>Zoom to it</a></p>
      <dl>
        ${figure("Start", amount("wall", start[bar.index]))}
        ${figure("Time", amount("wall", busy[bar.index]))}
        ${calls[bar.index] > 1 ? figure("Calls, merged", count(calls[bar.index])) : ""}
      </dl>
      ${frames.length === 0 ? "" : html`<h3>Stack</h3>`}
      <ol aria-label="Stack">
        ${frames
          .slice(0, FRAMES_SHOWN)
          .map(
            ([id, at]) =>
              html`<li class="step">
                ${functionLink(functions, id)}${at ? html`<span class="place">${at}</span>` : shortPlace(functions, id)}
              </li>`,
          )}
      </ol>
      ${frames.length > FRAMES_SHOWN ? html`<p class="hint">And ${count(frames.length - FRAMES_SHOWN)} more.</p>` : ""}`,
  );
}
