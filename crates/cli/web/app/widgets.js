// Small parts that several pages use. lit-html keeps every value that they are given as text.

import { html } from "lit-html";
import { amended, params, redraw, type } from "app/address.js";
import { boot, download } from "app/api.js";
import { METRIC_NAMES } from "app/format.js";

/** @typedef {[text: unknown, address: string, isCurrent: boolean]} Choice */

/** @param {string} title @param {Choice[]} options @param {string} style */
export function choices(title, options, style = "choices") {
  return html`<nav class=${style} aria-label=${title}>
    ${options.map(
      ([text, address, isCurrent]) => html`<a href=${address} aria-current=${isCurrent}>${text}</a>`,
    )}
  </nav>`;
}

/** @param {[key: string, text: unknown][]} all @param {string} current */
export function tabs(all, current) {
  const fresh = { sort: null, ascending: null, rows: null, group: null, what: null, bar: null };
  return choices(
    "View",
    all.map(([tab, text]) => [text, amended({ tab, ...fresh }), tab === current]),
    "tabs",
  );
}

/** @param {Metric[]} metrics @param {Metric} current */
export function metricChoices(metrics, current) {
  const measured = Object.entries(METRIC_NAMES).filter(([metric]) =>
    metrics.some((known) => known === metric),
  );
  return choices(
    "Metric",
    measured.map(([metric, name]) => [name, amended({ metric }), metric === current]),
  );
}

/** A main pane under its tabs, and a side panel.
 * @param {Record<"views" | "metrics" | "pane" | "panel", unknown>} parts */
export function workbench({ views, metrics, pane, panel }) {
  return html`<div class="workbench">
    <section class="card">
      <header>${views}${metrics}</header>
      ${pane}
    </section>
    ${panel}
  </div>`;
}

/** What a change of the filters leaves behind. Picked runs would stay picked unseen. */
export const FRESH_LIST = { page: null, picked: null };

/** @param {string} name the parameter that it sets, and that `main.js` fills it from @param {string} placeholder */
export function searchBox(name, placeholder, key = "/") {
  const typed = (/** @type {{ target: HTMLInputElement }} */ event) =>
    type(name, { [name]: event.target.value, ...FRESH_LIST });
  return html`<label class="search search-${name}">
    <input
      type="search"
      spellcheck="false"
      placeholder=${placeholder}
      aria-label=${placeholder}
      name=${name}
      @input=${typed}
    />${key ? html`<kbd>${key}</kbd>` : ""}
  </label>`;
}

/** A path that is too long keeps its end. @param {string} path */
export function cutAtStart(path) {
  return html`<span class="tail"><bdi dir="ltr">${path}</bdi></span>`;
}

/** @param {[text: string, colours: string[]][]} entries */
export function legendOf(entries) {
  return html`<p class="legend">
    ${entries.map(([text, colours]) => html`<span>${colours.map((colour) => html`<i class="swatch ${colour}"></i>`)}${text}</span>`)}
  </p>`;
}

/** @param {unknown} text */
export function notice(text) {
  return html`<p class="notice">${text}</p>`;
}

/** @param {string} title @param {unknown} content */
export function message(title, content) {
  return html`<section class="message">
    <h1>${title}</h1>
    ${content}
  </section>`;
}

/** @param {string} title @param {unknown} value */
export function figure(title, value) {
  return html`<div class="figure">
    <dt>${title}</dt>
    <dd>${value}</dd>
  </div>`;
}

/** A number over a bar. @param {string} text @param {number} share */
export function meter(text, share) {
  const width = Math.max(0, Math.min(1, share || 0)) * 100;
  return html`<span class="meter"
    ><span>${text}</span><i class=${text === "–" ? "unknown" : ""}><b .style=${`width: ${width}%`}></b></i
  ></span>`;
}

/** @param {Facts} facts */
export function statusBadge({ status, failed }) {
  if (status === null) return "";
  return html`<span class="status ${failed ? "failed" : ""}">${status}</span>`;
}

/** What sets a run apart, and its labels. @param {Facts} facts */
export function tags({ reason, mode, cutShort, died, killed, part, labels }) {
  const marks = [
    reason === "slow" && "slow only",
    reason === "triggered" && reason,
    mode === "sampled" && mode,
    part > 0 && `part ${part}`,
    killed ? "killed" : cutShort && part === 0 && "cut short",
    died && "died",
  ];
  return html`${marks.map((mark) => (mark ? html`<span class="tag mark">${mark}</span>` : ""))}${labels.map(
    ([name, value]) =>
      html`<span class="tag" title="${name}=${value}"><span class="prefix">${name}</span> ${value}</span>`,
  )}`;
}

/** The request or command. @param {Facts} facts @param {string} otherwise */
export function subject({ method, target }, otherwise) {
  return html`${method && target ? html`<span class="method">${method}</span> ` : ""}${cutAtStart(target ?? otherwise)}`;
}

/** @type {{ text: string, timer?: ReturnType<typeof setTimeout> }} */
export const toast = { text: "" };

/** @param {string} text */
export function announce(text) {
  clearTimeout(toast.timer);
  toast.text = text;
  if (text) toast.timer = setTimeout(() => announce(""), 5000);
  redraw();
}

/** @param {string} id unique in the page @param {Params} runs @param {boolean} hasTimeline */
export function exportMenu(id, runs, hasTimeline = false) {
  if (boot.formats.length === 0) return "";
  const menu = () => /** @type {HTMLElement} */ (document.getElementById(id));
  const position = (/** @type {{ currentTarget: Element }} */ event) => {
    const { bottom, right } = event.currentTarget.getBoundingClientRect();
    menu().style.inset = `${bottom + scrollY + 4}px auto auto max(8px, ${right}px - var(--menu-width))`;
  };
  const save = (/** @type {string} */ format) => {
    menu().hidePopover();
    announce("Exporting…");
    download({ ...runs, format, metric: params().metric }).then(
      () => announce(""),
      (error) => announce(`Cannot export: ${error.message}`),
    );
  };
  return html`<button class="button drop" popovertarget=${id} @click=${position}>Export</button>
    <div class="menu" id=${id} popover>
      ${boot.formats
        .filter(([format]) => hasTimeline || format !== "trace")
        .map(
          ([format, description]) =>
            html`<button @click=${() => save(format)}>
              <b>${format}</b><span>${description.replaceAll("`", "")}</span>
            </button>`,
        )}
      <p>Several runs are exported as their sum.</p>
    </div>`;
}
