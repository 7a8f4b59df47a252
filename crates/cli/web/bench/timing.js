// Each figure is the median of five tries, up to the frame that shows the result.

import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../tests/support.js";

const TRIES = 5;

/** @param {(attempt: number) => Promise<number>} measure */
export async function median(measure) {
  const times = [];
  for (let attempt = 0; attempt < TRIES; attempt++) times.push(await measure(attempt));
  return times.sort((a, b) => a - b)[(TRIES - 1) / 2];
}

/** Starts a viewer and waits for its index. @param {string} folder @param {number} runs */
export async function indexed(folder, runs) {
  const server = await serve(folder);
  while ((await (await fetch(server.url.replace("/?", "/api/status?"))).json()).runs < runs) await sleep(50);
  return server;
}

/** In the page: the time at which something that matches has been painted. A chart draws before the
 * next frame. @param {string} selector */
async function painted(selector) {
  const deadline = performance.now() + 30_000;
  do {
    if (performance.now() > deadline) throw new Error(`${location.hash} does not show ${selector}`);
    await new Promise(requestAnimationFrame);
  } while (!document.querySelector(selector));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now();
}

/** @param {import("playwright-core").Page} page @param {string} url @param {string} selector */
export async function load(page, url, selector) {
  await page.goto("about:blank");
  await page.goto(url, { waitUntil: "commit" });
  return page.evaluate(painted, selector);
}

/** Clicks an element, or types into it.
 * @param {import("playwright-core").Page} page @param {string} target @param {string | null} text
 * @param {string} result what shows once it is done */
export async function act(page, target, text, result) {
  await sleep(300);
  const perform = (/** @type {Element} */ element, /** @type {string | null} */ value) => {
    const start = performance.now();
    if (value !== null) Object.assign(element, { value });
    // In a chart, this is the first box of the second row.
    const { left, top } = element.getBoundingClientRect();
    const where = { bubbles: true, clientX: left + 2, clientY: top + 30 };
    element.dispatchEvent(new MouseEvent(value === null ? "click" : "input", where));
    return start;
  };
  const element = await page.locator(target).first().elementHandle();
  const [run, wait] = await Promise.all([
    page.evaluateHandle(`(${perform})`),
    page.evaluateHandle(`(${painted})`),
  ]);
  const given = { run, wait, element, text, result };
  return page.evaluate(
    async ({ run, wait, element, text, result }) => -run(element, text) + (await wait(result)),
    given,
  );
}
