// All state that is worth sharing lives in the address: `#/page?name=value`.

const SELECTION_KEYS = [
  "ids",
  "except",
  "q",
  "route",
  "status",
  "kind",
  "mode",
  "from",
  "to",
  "slower",
  "band",
];
/** What the side panel can show: a function, an I/O operation or a bar of the timeline. */
const PANEL_KEYS = ["fn", "op", "bar"];
const MINUTE = 60_000;

export function page() {
  return location.hash.slice(2).split("?")[0];
}

/** @returns {Record<string, string | undefined>} */
export function params() {
  return parse(location.hash.split("?").slice(1).join("?"));
}

/** @param {string | undefined} text */
export function parse(text) {
  return Object.fromEntries(new URLSearchParams(text));
}

/** Leaves out what is empty. @param {Params} values */
export function queryString(values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/** @param {string} name @param {Params} values */
export function link(name, values = {}) {
  const query = queryString(values);
  return `#/${name}${query && "?"}${query}`;
}

/** This page with some parameters changed. @param {Params} changes */
export function amended(changes) {
  return link(page(), { ...params(), ...changes });
}

/** The changes that make the side panel show this, or with no name close it.
 * @param {string} [name] @param {Params[string]} [value] @returns {Params} */
export function choose(name, value) {
  return { all: null, ...Object.fromEntries(PANEL_KEYS.map((key) => [key, key === name ? value : null])) };
}

/** Differs whenever the side panel shows something else. Empty for its overview. */
export function chosenInPanel() {
  return PANEL_KEYS.map((key) => params()[key] ?? "").join("");
}

/** The parameters that say which runs are meant, with a period turned into a start. */
export function selection() {
  const all = params();
  /** @type {Params} */
  const chosen = Object.fromEntries(SELECTION_KEYS.map((key) => [key, all[key]]));
  if (Number(all.minutes) > 0) {
    chosen.from = Math.max(0, (Math.floor(Date.now() / MINUTE) - Number(all.minutes)) * MINUTE);
  }
  return chosen;
}

/** @param {string} address @param {object | null} state */
export function go(address, state = null) {
  if (address === location.hash) return;
  dispatchEvent(new Event("leave"));
  history.pushState(state, "", address);
  redraw();
}

/** For changes too small for the Back button. @param {Params} changes */
export function adjust(changes) {
  history.replaceState(history.state, "", amended(changes));
  redraw();
}

/** All that is typed into one box is one step for the Back button.
 * @param {string} name @param {Params} changes */
export function type(name, changes) {
  if (history.state?.typed === name) adjust(changes);
  else go(amended(changes), { typed: name });
}

export function redraw() {
  dispatchEvent(new Event("redraw"));
}
