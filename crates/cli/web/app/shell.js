// What surrounds every page: the top bar, the theme and the keyboard.

import { html } from "lit-html";
import { amended, choose, chosenInPanel, go, link, page, params, redraw } from "app/address.js";
import { boot, server } from "app/api.js";
import { filters } from "app/filters.js";
import { count } from "app/format.js";
import { findFocus, setFocus } from "app/place.js";
import { choices, cutAtStart, toast } from "app/widgets.js";

const THEME_KEY = "xhprof-theme";
const KEYS = [
  ["/", "Search; Enter keeps it, and Esc clears it"],
  ["j k", "Next and previous row"],
  ["x", "Pick the row's run"],
  ["1 … 7", "Switch view"],
  ["p", "Go to the side panel, and back"],
  ["f", "Go to the flame graph or the timeline"],
  ["← ↑ → ↓", "Move in it"],
  ["Enter", "Open the row, or zoom in"],
  ["Backspace", "Zoom out"],
  ["+ - a d", "Zoom and pan the timeline"],
  ["Esc", "Close the panel, then reset the zoom, then the search"],
  ["t", "Switch between light and dark"],
  ["?", "Show these keys"],
];

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** Browsers may deny storage, above all to a page opened from a file.
 * @param {(storage: Storage) => unknown} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The theme then lasts as long as the page.
  }
}

export function restoreTheme() {
  withStorage((storage) => (document.documentElement.style.colorScheme = storage.getItem(THEME_KEY) ?? ""));
}

function switchTheme() {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (style.colorScheme || system) === "dark" ? "light" : "dark";
  style.colorScheme = next === system ? "" : next;
  withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
  redraw();
}

/** @param {number} step */
function moveRow(step) {
  const isInPanel = document.activeElement?.closest(".panel");
  const rows = all(isInPanel ? ".panel li:has(a)" : "main .card:not(.panel) tbody tr:has(a)");
  const current = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(0, current + step)]?.querySelector("a")?.focus();
}

function backOut() {
  const { zoom, stretch } = params();
  if (chosenInPanel()) go(amended(choose()));
  else if (zoom || stretch) go(amended({ zoom: null, stretch: null }));
  else clearSearch(/** @type {HTMLInputElement | undefined} */ (all("input[type=search]")[0]));
}

/** @param {HTMLInputElement | undefined} box */
function clearSearch(box) {
  if (!box?.value) return;
  box.value = "";
  box.dispatchEvent(new Event("input"));
}

/** @type {ReturnType<typeof findFocus>} */
let beforePanel = null;

function switchPanel() {
  if (document.activeElement?.closest(".panel") && beforePanel && setFocus(beforePanel)) return;
  beforePanel = findFocus();
  all(".panel a")[0]?.focus();
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.altKey || event.ctrlKey || event.metaKey || all(":popover-open").length > 0) return;
  if (target.matches("input[type=search], select")) {
    if (event.key === "Escape" && target instanceof HTMLInputElement) {
      event.preventDefault();
      clearSearch(target);
    }
    if (event.key === "Escape" || (event.key === "Enter" && target.matches("input"))) target.blur();
    return;
  }
  const views = all(".tabs a").length > 0 ? all(".tabs a") : all(".pages a");
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "/": () => all("input[type=search]")[0]?.focus(),
    "?": () => all("#keys")[0].showPopover(),
    j: () => moveRow(1),
    k: () => moveRow(-1),
    x: () => target.closest("tr")?.querySelector("input")?.click(),
    f: () => all("bar-chart")[0]?.focus({ preventScroll: true }),
    p: switchPanel,
    t: switchTheme,
    Escape: backOut,
    ...Object.fromEntries(views.map((view, index) => [index + 1, () => view.click()])),
  };
  const action = actions[event.key];
  if (action) event.preventDefault();
  action?.();
}

function folderState() {
  const { status, failure } = server;
  if (failure) return html`<span class="state failed" role="alert">Not connected: ${failure}</span>`;
  if (!status) return "";
  if (status.waiting > 1) {
    const files = Math.max(status.files, status.waiting);
    return html`<span class="state"
      >Indexing ${count(files - status.waiting)} of ${count(files)}
      <progress max=${files} value=${files - status.waiting}></progress
    ></span>`;
  }
  if (status.trouble)
    return html`<span class="state failed" role="alert" title=${status.trouble}>${status.trouble}</span>`;
  return html`<span class="state live" title="New runs show by themselves"
    >${cutAtStart(status.folder)}</span
  >`;
}

/** @param {unknown} content */
export function shell(content) {
  const current = page() || "runs";
  const kept = ["runs", "routes"].includes(current) ? filters() : {};
  return html` <header class="top">
      <a class="brand" href=${link("")}
        ><svg viewBox="0 0 16 16" aria-hidden="true">
          <rect x="1" y="2" width="14" height="3" rx="1" />
          <rect x="1" y="6.5" width="9" height="3" rx="1" />
          <rect x="1" y="11" width="5" height="3" rx="1" /></svg
        >xhprof</a
      >
      ${
        boot.profile
          ? ""
          : choices(
              "Pages",
              [
                ["Runs", link("runs", kept), current === "runs"],
                ["Routes", link("routes", { ...kept, route: null }), current === "routes"],
              ],
              "pages",
            )
      }
      <span class="spacer"></span>
      ${folderState()}
      <button
        class="icon keys"
        popovertarget="keys"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts (?)"
      >
        ?
      </button>
      <button class="icon" @click=${switchTheme} aria-label="Switch theme" title="Switch theme (t)">
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <circle cx="8" cy="8" r="6" fill="none" stroke="currentColor" stroke-width="1.4" />
          <path d="M8 2a6 6 0 0 1 0 12z" />
        </svg>
      </button>
    </header>
    <main>${content}</main>
    <div id="keys" popover>
      <h2>Keyboard</h2>
      <dl>
        ${KEYS.map(
          ([keys, effect]) =>
            html`<dt>${keys.split(" ").map((key) => html`<kbd>${key}</kbd>`)}</dt>
              <dd>${effect}</dd>`,
        )}
      </dl>
    </div>
    <p class="toast" role="status" ?hidden=${!toast.text}>${toast.text}</p>`;
}
