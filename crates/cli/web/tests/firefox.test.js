// Each page in Debian's Firefox. Playwright drives only a Firefox of its own, so this uses Puppeteer.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { record } from "./harness.js";
import { XHPROF, output, scratchFolder, serve } from "./support.js";

/** In the page: the chart has drawn something in colour. */
function isPainted() {
  const canvas = document.querySelector("bar-chart canvas");
  const pixels = canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return pixels?.some((red, at) => at % 4 === 0 && red !== pixels[at + 2]);
}

test("every page opens in Firefox", async () => {
  const folder = scratchFolder();
  const [before, after] = [10, 30].map((products) => record(folder, products));
  const saved = join(scratchFolder(), "run.html");
  output(XHPROF, "export", after.file, "-o", saved);
  const executablePath = output("sh", "-c", "command -v firefox-esr");
  const [browser, server] = await Promise.all([
    puppeteer.launch({ browser: "firefox", executablePath }),
    serve(folder),
  ]);
  try {
    const [page, errors] = [await browser.newPage(), []];
    page.on("pageerror", (error) => errors.push(error.message));
    const run = `${server.url}#/profile?ids=${after.id}`;
    const both = `${server.url}#/compare?before=ids%3D${before.id}&after=ids%3D${after.id}`;
    for (const [address, text] of [
      [`${server.url}#/runs`, "2 runs"],
      [`${server.url}#/routes`, "Slowest 5%"],
      [run, null],
      [`${run}&tab=timeline`, null],
      [`${run}&tab=functions`, "Shop\\price"],
      [`${run}&tab=packages`, "(application)"],
      [`${run}&tab=queries`, "CREATE TABLE"],
      [`${run}&tab=io`, "shop.php:20"],
      [both, null],
      [`${both}&tab=functions`, "Self before"],
      [pathToFileURL(saved).href, null],
      [`${pathToFileURL(saved).href}#/?tab=timeline`, null],
      [new URL(server.url).origin, "missing token"],
    ]) {
      await page.goto("about:blank");
      await page.goto(address);
      const check = () =>
        page.evaluate(text ? (text) => document.body.textContent.includes(text) : isPainted, text);
      const deadline = Date.now() + 30_000;
      while (!(await check())) assert.ok(Date.now() < deadline, address);
    }
    assert.deepEqual(errors, []);
  } finally {
    server.stop();
    await browser.close();
  }
});
