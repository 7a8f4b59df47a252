// Keeps the scroll position and the focus: through a redraw, and for the Back button.

/** @typedef {{ row?: string, selector: string, index: number }} Focus */

const FOCUSABLE = "a, button, input, select, bar-chart";
const RESTORE_MS = 3000;

/** @type {{ scroll: number, focus: Focus | null, until: number } | null} */
let wanted = null;

/** A row goes by its key, since a new run moves all others down. @returns {Focus | null} */
export function findFocus() {
  const element = document.activeElement;
  if (!element?.matches(FOCUSABLE)) return null;
  const row = element.closest("tr");
  const within = row?.dataset.key ? row : document;
  const selector = element.localName;
  return { row: row?.dataset.key, selector, index: [...within.querySelectorAll(selector)].indexOf(element) };
}

/** Returns whether it is there. @param {Focus} focus */
export function setFocus({ row, selector, index }) {
  const within = row ? document.querySelector(`tr[data-key="${CSS.escape(row)}"]`) : document;
  const element = /** @type {HTMLElement | undefined} */ (within?.querySelectorAll(selector)[index]);
  element?.focus({ preventScroll: true });
  return Boolean(element);
}

function remember() {
  const place = { scroll: scrollY, focus: findFocus() };
  history.replaceState({ ...history.state, place }, "");
}

/** After each draw, since a page's data may take a while to come. */
export function restorePlace() {
  if (!wanted || performance.now() > wanted.until) return;
  scrollTo(0, wanted.scroll);
  if (wanted.focus) setFocus(wanted.focus);
}

/** Call it before the page is drawn for a new address. */
export function arrive() {
  const place = history.state?.place;
  wanted = place ? { ...place, until: performance.now() + RESTORE_MS } : null;
}

export function watchPlace() {
  history.scrollRestoration = "manual";
  addEventListener("leave", remember);
  addEventListener("click", ({ target }) => /** @type {Element} */ (target).closest("a") && remember(), true);
  for (const input of ["leave", "pointerdown", "keydown", "wheel"])
    addEventListener(input, () => (wanted = null), true);
}
