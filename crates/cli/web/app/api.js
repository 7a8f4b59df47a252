// Talks to `xhprof serve`. A saved page has its one profile in `boot` instead.

import { queryString, redraw } from "app/address.js";

const POLL_MS = 700;
const PATIENCE_MS = 4000;

/** @type {Boot} */
export const boot = JSON.parse(document.getElementById("boot")?.textContent ?? "");

/** @type {{ status: Status | null, failure: string | null }} */
export const server = { status: null, failure: null };

export class Refusal extends Error {
  /** @param {number} status zero if the server did not answer @param {string} message
   * @param {string} [mode] that of a baseline which the other side does not share */
  constructor(status, message, mode) {
    super(message);
    this.status = status;
    this.mode = mode;
  }
}

/** @param {string} name @param {Params} values @param {AbortSignal} [signal] */
async function request(name, values, signal) {
  const token = new URLSearchParams(location.search).get("token");
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`api/${name}?${queryString(values)}`, { headers, signal }).catch(() => {
    throw new Refusal(0, "the server does not answer");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const { message, mode } = isJson
    ? await response.json()
    : { message: await response.text(), mode: undefined };
  throw new Refusal(response.status, message || response.statusText, mode);
}

/**
 * The latest answer of one route. A view asks for it each time it draws.
 * @template Data
 */
export class Resource {
  /** @type {Data | null} */
  data = null;
  /** @type {Refusal | null} */
  failure = null;
  isLoading = false;
  #name;
  #isLive;
  #isPartial;
  #query = "";
  #version = -1;
  #abort = new AbortController();

  /** A live one follows the folder, and keeps its last answer up meanwhile. A partial answer is
   * asked for again once the index is complete.
   * @param {string} name @param {{ live?: boolean, isPartial?: (data: Data) => boolean }} options */
  constructor(name, { live = false, isPartial = () => false }) {
    this.#isPartial = isPartial;
    this.#name = name;
    this.#isLive = live;
  }

  /** @param {Params} values @param {boolean} isHeld keeps a live one from following */
  want(values, isHeld = false) {
    const query = `?${queryString(values)}`;
    const version = server.status?.version ?? 0;
    // A run that was not found may only be waiting for the index.
    const follows =
      (this.#isLive && !isHeld) ||
      this.failure !== null ||
      (server.status?.waiting === 0 && this.data !== null && this.#isPartial(this.data));
    const isStale = follows && version !== this.#version && !this.isLoading;
    if (query !== this.#query && !this.#isLive) this.data = this.failure = null;
    if (query !== this.#query || isStale) {
      [this.#query, this.#version] = [query, version];
      this.#load(values);
    }
    return this.data;
  }

  /** @param {Params} values */
  async #load(values) {
    this.#abort.abort();
    const { signal } = (this.#abort = new AbortController());
    this.isLoading = true;
    const [data, failure] = await request(this.#name, values, signal)
      .then((response) => response.json())
      .then(
        (answer) => [answer, null],
        (error) => [null, error],
      );
    if (signal.aborted) return;
    [this.data, this.failure, this.isLoading] = [data, failure, false];
    redraw();
  }
}

export async function watchServer() {
  const before = JSON.stringify(server);
  try {
    server.status = await (await request("status", {}, AbortSignal.timeout(PATIENCE_MS))).json();
    server.failure = null;
  } catch (error) {
    server.failure = /** @type {Error} */ (error).message;
  }
  if (JSON.stringify(server) !== before) redraw();
  setTimeout(watchServer, server.status?.version === 0 ? POLL_MS / 7 : POLL_MS);
}

/** @param {Params} values */
export async function download(values) {
  const response = await request("export", values);
  const anchor = document.createElement("a");
  anchor.download = response.headers.get("Content-Disposition")?.split('"')[1] ?? "profile";
  anchor.href = URL.createObjectURL(await response.blob());
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}
