// What the browser tests share: recording profiles, and finding things on a page.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DIST, PHP, ROOT, XHPROF, launch, output, scratchFolder, serve } from "./support.js";

export const SHOP = join(ROOT, "crates/cli/web/tests/shop.php");

/** Profiles the shop into `folder`, and returns the file and the run's id. */
export function record(folder, products, route = "cart", mode = "hierarchical") {
  const known = new Set(readdirSync(folder).includes("auto") ? readdirSync(join(folder, "auto")) : []);
  const settings = [
    ...["pdo", "pdo_sqlite", join(DIST, "xhprof.so")].map((name) => `extension=${name}`),
    ...[
      `auto_start=${mode}`,
      "auto_flags=6",
      "collect_additional_info=1",
      "sampling_interval=1000",
      `output_dir=${folder}`,
    ].map((setting) => `xhprof.${setting}`),
  ];
  output(PHP, "-n", ...settings.flatMap((setting) => ["-d", setting]), SHOP, String(products), route);
  const name = readdirSync(join(folder, "auto")).find((name) => name.endsWith(".json") && !known.has(name));
  const file = join(folder, "auto", name);
  return { file, id: JSON.parse(readFileSync(file)).run.id };
}

/** Profiles PHP with these arguments into `folder`, by `xhprof run`. */
export function runPhp(folder, ...values) {
  output(XHPROF, "run", "-q", "-o", `${folder}/`, "--", PHP, ...values);
}

/** Any error in the page, a breach of its security policy included, fails the test. */
export function viewerTest(name, body) {
  test(name, async () => {
    const folder = scratchFolder();
    const [browser, server] = await Promise.all([launch(), serve(folder)]);
    try {
      const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
      page.setDefaultTimeout(15_000);
      const errors = [];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => {
        if (message.type() === "error" && !/status of 40[49]/.test(message.text()))
          errors.push(message.text());
      });
      let expected = /^$/;
      const open = (address = "") => page.goto(server.url + address);
      await body({ page, folder, open, url: server.url, expectErrors: (pattern) => (expected = pattern) });
      assert.deepEqual(
        errors.filter((error) => !expected.test(error)),
        [],
      );
    } finally {
      server.stop();
      await browser.close();
    }
  });
}

/** Saves copies of a recorded run, each with other facts. Returns their files. */
export function copies(folder, { file }, runs, prefix = "copy") {
  const profile = JSON.parse(readFileSync(file));
  return runs.map((run, index) => {
    const path = join(folder, `${prefix}-${index}.xhprof.json`);
    writeFileSync(path, JSON.stringify({ ...profile, run: { id: `${prefix}${index}`, ...run } }));
    return path;
  });
}

/** What the chart has drawn, without the data behind it. */
export const boxes = (page) =>
  page.locator("bar-chart").evaluate((chart) => chart.boxes.map((box) => ({ ...box, data: undefined })));

/** Waits for a box with this label, and gives the position of the first or the last. */
async function find(page, label, isLast) {
  const found = await page.waitForFunction(
    ([label, isLast]) => {
      const all = document.querySelector("bar-chart")?.boxes?.filter((box) => box.label === label);
      const box = all?.at(isLast ? -1 : 0);
      return box && { x: box.x + box.width / 2, y: box.y + 10 };
    },
    [label, isLast],
  );
  return { position: await found.jsonValue() };
}

export function bar(page, label, { isLast = false } = {}) {
  const act = (how) => async () => page.locator("bar-chart")[how](await find(page, label, isLast));
  const all = async () => (await boxes(page)).filter((box) => box.label === label);
  return {
    click: act("click"),
    dblclick: act("dblclick"),
    hover: act("hover"),
    waitFor: () => find(page, label),
    all,
  };
}

export const rootIs = (page, name) =>
  page.waitForFunction((name) => document.querySelector("bar-chart")?.boxes?.[0]?.label === name, name);
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const click = (page, name) => page.getByRole("link", { name, exact: true }).click();
export const report = (...values) => output(XHPROF, "report", ...values);
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}
