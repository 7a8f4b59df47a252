// How functions are named, placed and found.

import { html } from "lit-html";
import { amended, choose } from "app/address.js";
import { cutAtStart } from "app/widgets.js";

const HUES = 6;
/** The kinds that are not the program's code. @type {Record<string, string | undefined>} */
const COLOURS = {
  marker: "marker",
  overflow: "marker",
  compile: "compilation",
  gc: "compilation",
  sql: "query",
  http: "query",
  cache: "query",
  builtin: "builtin",
  wait: "builtin",
  template: "section",
  event: "section",
  job: "section",
  span: "section",
};

/** Remembers the last result, for work that would otherwise be done at each key press.
 * @template {unknown[]} Arguments @template Result
 * @param {(...values: Arguments) => Result} compute */
export function remembered(compute) {
  /** @type {{ values: Arguments, result: Result } | undefined} */
  let last;
  return (/** @type {Arguments} */ ...values) => {
    if (!last?.values.every((value, index) => value === values[index])) {
      last = { values, result: compute(...values) };
    }
    return last.result;
  };
}

/** @param {FunctionTable} functions @param {number} id */
export function fileOf(functions, id) {
  const file = functions.file[id];
  return file === null ? null : functions.files[file];
}

/** `path:line`, or empty. @param {FunctionTable} functions @param {number} id */
export function place(functions, id) {
  const [file, line] = [fileOf(functions, id), functions.line[id]];
  return file === null ? "" : line > 0 ? `${file}:${line}` : file;
}

/** The file with one folder. @param {FunctionTable} functions @param {number} id */
export function shortPlace(functions, id) {
  const full = place(functions, id);
  return html`<span class="place" title=${full}
    ><bdi dir="ltr">${full.split("/").slice(-2).join("/")}</bdi></span
  >`;
}

/** Parts a name into what may be dropped and what may not: a query from its sender, else a
 * namespace from the rest. @param {string} name */
export function splitName(name) {
  if (/^[a-z]+ /.test(name)) return ["", name];
  const end = name.includes("#") ? name.indexOf("#") : name.split(/::|\{/)[0].lastIndexOf("\\");
  return [name.slice(0, end + 1), name.slice(end + 1)];
}

/** @param {FunctionTable} functions @param {number} id */
export function functionName(functions, id) {
  const [prefix, rest] = splitName(functions.name[id]);
  const isPath = ["file", "compile"].includes(functions.kind[id]);
  return html`<span class="name" title=${functions.name[id]}
    ><span class="prefix">${prefix}</span>${isPath ? cutAtStart(rest) : html`<span>${rest}</span>`}</span
  >`;
}

/** A link that shows the function in the side panel.
 * @param {FunctionTable} functions @param {number} id */
export function functionLink(functions, id) {
  return html`<a class="function" href=${functionAddress(functions, id)}
    ><i class="swatch ${colourClass(functions, id)}"></i>${functionName(functions, id)}</a
  >`;
}

/** Code shares a colour with its namespace, or else its file.
 * @param {FunctionTable} functions @param {number} id */
export function colourClass(functions, id) {
  const colour = COLOURS[functions.kind[id]];
  if (colour) return `kind-${colour}`;
  const name = functions.name[id];
  const family = splitName(name)[0] || (fileOf(functions, id) ?? name.split("::")[0]);
  let hash = 0;
  for (let at = 0; at < family.length; at++) hash = (hash * 31 + family.charCodeAt(at)) % 65_521;
  return `hue-${hash % HUES}`;
}

/** A short word for a text, to put in an address. @param {string} text */
export function digest(text) {
  let [first, second] = [17, 23];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ text.charCodeAt(at), 0x01000193);
    second = Math.imul(second + text.charCodeAt(at), 0x5bd1e995) ^ (second >>> 15);
  }
  return ((first >>> 0) * 2 ** 14 + (second >>> 18)).toString(36);
}

/** A function's position depends on the runs that are merged, so an address holds a digest of its name. */
const keysOf = remembered((/** @type {FunctionTable} */ functions) => {
  /** @type {Map<string, number>} */
  const ids = new Map();
  const keys = functions.name.map((name, id) => {
    const needsPlace = /\{closure|@anonymous/.test(name) || ["file", "compile"].includes(functions.kind[id]);
    const short = digest(
      `${name}\n${needsPlace ? place(functions, id) : fileOf(functions, id)?.split("/").at(-1)}`,
    );
    const key = ids.has(short) ? digest(`${short}\n${place(functions, id)}`) : short;
    ids.set(key, id);
    return key;
  });
  return { keys, ids };
});

/** @param {FunctionTable} functions @param {number} id */
export function functionKey(functions, id) {
  return keysOf(functions).keys[id];
}

/** This page, with the function in the side panel. @param {FunctionTable} functions @param {number} id */
export function functionAddress(functions, id) {
  return amended(choose("fn", functionKey(functions, id)));
}

/** The function that has this key, if there is one.
 * @param {FunctionTable} functions @param {string | undefined} key */
export function chosenFunction(functions, key) {
  return key ? (keysOf(functions).ids.get(key) ?? null) : null;
}

const searchTexts = remembered((/** @type {FunctionTable} */ functions) =>
  functions.name.map((name, id) => `${name}\n${place(functions, id)}`.toLowerCase()),
);

/** For each function, whether its name or place has the text. Null for no text. */
export const matching = remembered((/** @type {FunctionTable} */ functions, /** @type {string} */ text) => {
  const wanted = text.trim().toLowerCase();
  return wanted ? searchTexts(functions).map((known) => known.includes(wanted)) : null;
});
