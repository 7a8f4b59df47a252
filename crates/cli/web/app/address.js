// All state that is worth sharing lives in the address: `#/page?name=value`.

const SELECTION_KEYS = ["ids", "except", "q", "route", "status", "kind", "mode", "from", "to"];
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

/** @param {string} address */
export function go(address) {
  history.pushState(null, "", address);
  redraw();
}

/** For changes too small for the Back button, such as a typed letter. @param {Params} changes */
export function adjust(changes) {
  history.replaceState(null, "", amended(changes));
  redraw();
}

export function redraw() {
  dispatchEvent(new Event("redraw"));
}
