// The flame graph with its trail, search result and legend, for a profile or a comparison.

import { html } from "lit-html";
import { amended, choose, go, params } from "app/address.js";
import { ROW_PIXELS } from "app/bar-chart.js";
import { layOut } from "app/flame-boxes.js";
import { amount, counted, metricInText, percent, relative, signed } from "app/format.js";
import {
  chosenFunction,
  colourClass,
  functionKey,
  matching,
  place,
  remembered,
  splitName,
} from "app/functions.js";
import { choices, legendOf, notice, searchBox } from "app/widgets.js";

/** @typedef {import("app/flame-tree.js").Frame} Frame */
/** @typedef {import("app/flame-tree.js").FlameTree} FlameTree */
/** @typedef {{ tree: FlameTree, functions: FunctionTable, metric: Metric, estimated: boolean, isNoise?: (id: number) => boolean }} Subject */

const LETTER_PIXELS = 6.6;
const LOWEST_PIXELS = 320;
const TRAIL_SHOWN = 4;
/** Shares of the larger side from which a change gets each deeper colour. */
const CHANGE_LEVELS = [0.05, 0.2, 0.5];

/** A step in the address is a function's key, or for a bundle a negative number. */
const trailOf = remembered(
  (
    /** @type {FlameTree} */ tree,
    /** @type {FunctionTable} */ functions,
    /** @type {boolean} */ inverted,
    /** @type {string | undefined} */ zoom,
  ) => {
    const step = (/** @type {string} */ text) =>
      /^-\d+$/.test(text) ? Number(text) : (chosenFunction(functions, text) ?? NaN);
    return tree.trail(inverted, zoom ? zoom.split(".").map(step) : []);
  },
);
const placedOf = remembered(layOut);
const searchOf = remembered(
  (/** @type {FlameTree} */ tree, /** @type {boolean[] | null} */ matches) => matches && tree.search(matches),
);

/** @param {Frame} frame */
function changeClass({ values: [before, after] }) {
  const level = CHANGE_LEVELS.filter(
    (from) => Math.abs(after - before) >= from * Math.max(before, after),
  ).length;
  return level === 0 ? "same" : `${after > before ? "more" : "less"}-${level}`;
}

/** @param {Subject} subject */
export function flamePane(subject) {
  const { tree, functions, metric } = subject;
  const { inverted, zoom, find, fn } = params();
  const trail = trailOf(tree, functions, Boolean(inverted), zoom);
  const search = searchOf(tree, matching(functions, find ?? ""));
  const [chosen, isComparison] = [chosenFunction(functions, fn), tree.runs.length > 1];
  const isInvertedRoot = (/** @type {Frame} */ frame) => Boolean(inverted) && frame === trail[0];

  const nameOf = (/** @type {Frame} */ frame) => {
    if (frame.step < 0) return `${tree.children(frame).length} more`;
    return isInvertedRoot(frame) ? "All self cost" : functions.name[frame.step];
  };
  const zoomed = (/** @type {number[]} */ steps) => {
    const keys = steps.map((step) => (step < 0 ? step : functionKey(functions, step)));
    // Which functions a bundle holds depends on the runs, so a step to one of them passes it over.
    const lasting = keys.filter(
      (key, index) => typeof key === "string" || steps.slice(index).every((step) => step < 0),
    );
    return amended({
      ...choose("fn", (steps.at(-1) ?? -1) < 0 ? null : keys.at(-1)),
      zoom: lasting.join("."),
    });
  };
  const steps = trail.slice(1).map((frame) => frame.step);

  const label = (/** @type {Frame} */ frame, /** @type {number} */ pixels) => {
    const name = nameOf(frame);
    if ((name.length + 1) * LETTER_PIXELS < pixels) return name;
    // A number that is cut off would read as another.
    return frame.step < 0 ? "…" : splitName(name)[1].slice(0, 400);
  };
  const look = (/** @type {Frame} */ frame) => {
    const isFunction = frame.step >= 0 && !isInvertedRoot(frame);
    const isMatch = frame.step < 0 ? search?.holdsMatch(frame) : isFunction && search?.matches[frame.step];
    const plain = isFunction ? colourClass(functions, frame.step) : "kind-marker";
    const change = () => (frame.step < 0 || subject.isNoise?.(frame.step) ? "same" : changeClass(frame));
    return {
      style: isMatch ? "match" : isComparison ? change() : plain,
      isFaint: search ? !isMatch : frame.step < 0,
      isChosen: isFunction && frame.step === chosen,
    };
  };

  /** @type {import("app/bar-chart.js").Picture<import("app/flame-boxes.js").Placed>} */
  const picture = {
    scene(pixels) {
      const placed = placedOf(tree, trail[trail.length - 1], pixels);
      return {
        boxes: placed.map((data) => ({
          x: data.x,
          y: data.y,
          width: data.width,
          data,
          label: label(data.frame, data.width),
          ...look(data.frame),
        })),
        height: placed.reduce((most, { y }) => Math.max(most, y + ROW_PIXELS), LOWEST_PIXELS),
      };
    },
    describe: ({ frame }) =>
      html` <strong>${frame.step < 0 ? `${nameOf(frame)}: zoom in to see them` : nameOf(frame)}</strong>
        <span class="place">${frame.step < 0 ? "" : place(functions, frame.step)}</span>
        <span
          >${figures(subject, frame.values)}${inverted || frame.step < 0 ? "" : selfCost(subject, frame)}</span
        >`,
    pick: (placed) => go(zoomed([...steps, ...placed.steps])),
    keys: { Backspace: () => go(zoomed(steps.slice(0, -1))) },
  };

  const crumbs = trail
    .map((frame, depth) => ({ frame, depth }))
    .filter(({ depth }) => depth === 0 || depth >= trail.length - TRAIL_SHOWN);
  return html` <div class="toolbar">
      ${searchBox("find", "Search functions and files")}
      ${choices("Direction", [
        ["Top down", amended({ inverted: null, zoom: null }), !inverted],
        ["Inverted", amended({ inverted: 1, zoom: null }), Boolean(inverted)],
      ])}
      <output class="result"
        >${
          search &&
          (search.paths === 0
            ? "No matches"
            : `${counted(search.paths, "call path")}: ${figures(subject, search.values)}`)
        }</output
      >
    </div>
    ${subject.estimated ? notice("Some call paths are estimated from caller and callee pairs. The tables are exact.") : ""}
    ${zoom && trail.length <= zoom.split(".").length ? notice("The call path in this address is not in these runs, so this is as near as it gets.") : ""}
    <nav class="trail" aria-label="Zoom">
      ${
        trail.length === 1
          ? html`<span class="hint">${hint(metric, isComparison, Boolean(inverted))}</span>`
          : crumbs.map(
              ({ frame, depth }, index) =>
                html`${depth > index && index === 1 ? html`<span>…</span>` : ""}<a
                    href=${zoomed(steps.slice(0, depth))}
                    title=${nameOf(frame)}
                    >${depth === 0 ? "Reset zoom" : splitName(nameOf(frame))[1]}</a
                  >`,
            )
      }
    </nav>
    ${
      tree.total.width > 0
        ? html`<bar-chart
            tabindex="0"
            role="application"
            .picture=${picture}
            aria-label="Flame graph. Arrow keys move, Enter zooms in, Backspace zooms out."
          ></bar-chart>`
        : html`<p class="nothing">
            ${metric === "wall" ? "No time was recorded. A run shorter than the sampling interval has no samples." : "No call path cost any of this."}
          </p>`
    }
    ${legend(isComparison)}`;
}

/** @param {Metric} metric @param {boolean} isComparison @param {boolean} inverted */
function hint(metric, isComparison, inverted) {
  const measure = metric === "memory" ? "what is left of each call's net memory" : metricInText(metric);
  const order = inverted ? "Callers hang below the functions that spent it." : "Click a frame to zoom.";
  return `Width is ${measure}${isComparison ? ", before and after together" : ""}. ${order}`;
}

/** @param {Subject} subject @param {number[]} values */
function figures({ tree, metric }, values) {
  const [before, after] = values;
  if (values.length === 1) {
    // One call frees what another took, so memory has no shares.
    const share = metric === "memory" ? "" : `, ${percent(before / (tree.total.width || 1))} of all`;
    return amount(metric, before) + share;
  }
  const change = [signed(metric, after - before), relative({ before, after })].filter(Boolean).join(", ");
  return `${amount(metric, before)} → ${amount(metric, after)} (${change})`;
}

/** @param {Subject} subject @param {Frame} frame */
function selfCost({ metric }, { own }) {
  return own.length === 1 ? `; self ${amount(metric, own[0])}` : "";
}

/** @param {boolean} isComparison */
function legend(isComparison) {
  /** @type {[string, string[]][]} */
  const entries = isComparison
    ? [
        ["Less", ["less-3", "less-2", "less-1"]],
        ["Within 5%, or noise", ["same"]],
        ["More", ["more-1", "more-2", "more-3"]],
      ]
    : [
        ["Code, by namespace or file", ["hue-0", "hue-1", "hue-2"]],
        ["Builtin", ["kind-builtin"]],
        ["Query or request", ["kind-query"]],
        ["Template, hook or job", ["kind-section"]],
        ["Compilation", ["kind-compilation"]],
      ];
  return legendOf(entries);
}
