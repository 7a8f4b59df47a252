// What bench/viewer runs.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PHP, ROOT, XHPROF, launch, output, scratchFolder } from "../tests/support.js";
import { act, indexed, load, median } from "./timing.js";

const browser = await launch();

/** @param {string} file @param {number} paths @param {number} functions */
function generate(file, paths, functions) {
  const generator = join(ROOT, "bench/cli-profiles.php");
  output(PHP, "-n", "-d", "memory_limit=-1", generator, file, String(paths), String(functions), "1");
}

/** @param {string} work @param {number} milliseconds @param {number | null} target */
function row(work, milliseconds, target) {
  const verdict = target === null ? "" : `${target} ms${milliseconds > target ? " (missed)" : ""}`;
  console.log(
    `| ${work.padEnd(52)} | ${`${Math.round(milliseconds)} ms`.padStart(9)} | ${verdict.padEnd(16)} |`,
  );
}

/** @param {import("playwright-core").Page} page @param {number} runs @param {boolean} hasTarget */
async function timeList(page, runs, hasTarget) {
  const [folder, template] = [scratchFolder(), join(scratchFolder(), "template.json")];
  generate(template, 100, 40);
  const profile = JSON.parse(readFileSync(template, "utf8"));
  mkdirSync(join(folder, "auto"));
  for (let run = 0; run < runs; run++) {
    const times = {
      started_us: (1_700_000_000 + run * 7) * 1e6,
      duration_us: 20_000 + ((run * 7919) % 400_000),
    };
    profile.run = {
      id: `run${run}`,
      method: "GET",
      url: `/shop/page-${run % 200}`,
      status: 200,
      reason: "auto",
      ...times,
    };
    writeFileSync(join(folder, "auto", `${run}.xhprof.json`), JSON.stringify(profile));
  }
  const start = performance.now();
  let server = await indexed(folder, runs);
  const [count, target] = [runs.toLocaleString("en"), hasTarget ? 1000 : null];
  row(`Indexing ${count} runs of 100 call paths`, performance.now() - start, null);
  server.stop();
  const restart = performance.now();
  server = await indexed(folder, runs);
  row("... and after a restart", performance.now() - restart, null);
  row(`The list of ${count} runs`, await median(() => load(page, server.url, "tbody tr")), target);
  row(
    "... searched and sorted by duration",
    await median(() => load(page, `${server.url}#/runs?q=page-1&sort=duration`, "tbody tr")),
    target,
  );
  row("... by route", await median(() => load(page, `${server.url}#/routes`, "tbody tr")), target);
  server.stop();
}

/** @param {import("playwright-core").Page} page @param {number} paths @param {boolean} hasTarget */
async function timeRun(page, paths, hasTarget) {
  const folder = scratchFolder();
  generate(join(folder, "run.xhprof.json"), paths, 20_000);
  const server = await indexed(folder, 1);
  const open = () => load(page, `${server.url}#/profile`, "bar-chart");
  const [slow, quick] = hasTarget ? [1000, 100] : [null, null];
  row(`A run of ${paths.toLocaleString("en")} call paths, to its flame graph`, await median(open), slow);
  /** Each try is the first on a fresh page, so nothing is cached. @type {(target: string, text: string | null, result: string) => Promise<number>} */
  const first = (target, text, result) => median(() => open().then(() => act(page, target, text, result)));
  row("... zoom", await first("bar-chart", null, ".trail a"), quick);
  row("... search", await first("input[type=search]", "Package1", ".result:not(:empty)"), quick);
  row("... invert", await first("a:text-is('Inverted')", null, "a[href*=inverted][aria-current=true]"), null);
  row("... the function table", await first("a:text-is('Functions')", null, "tbody tr"), null);
  server.stop();
}

/** @param {import("playwright-core").Page} page */
async function timeTimeline(page) {
  const [folder, script] = [scratchFolder(), join(scratchFolder(), "spans.php")];
  // As many as a timeline keeps apart: 59,940 spans and waits, and 39,760 calls.
  const turn = 'xhprof_span("step " . $i % 500, fn () => xhprof_span("part", fn () => usleep(200)))';
  writeFileSync(
    script,
    `<?php for ($i = 0; $i < 5_680; $i++) ${turn}; for ($i = 0; $i < 42_900; $i++) xhprof_span("short", "time");`,
  );
  output(XHPROF, "run", "-q", "-o", `${folder}/`, "--", PHP, script);
  const server = await indexed(folder, 1);
  const { tracks } = await (await fetch(server.url.replace("/?", "/api/timeline?"))).json();
  const spans = tracks.reduce((sum, { start }) => sum + start.length, 0).toLocaleString("en");
  const open = () => load(page, `${server.url}#/profile?tab=timeline`, "bar-chart");
  row(`A timeline of ${spans} spans`, await median(open), 1000);
  const first = (target, text, result) => median(() => open().then(() => act(page, target, text, result)));
  row("... zoom", await first("a:text-is('Zoom in')", null, "a[href*=stretch][aria-current]"), 50);
  row("... search", await first("input[type=search]", "step 1", ".result a"), null);
  server.stop();
}

const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
console.log(`| ${"Work".padEnd(52)} | ${"Time".padStart(9)} | ${"Target".padEnd(16)} |\n|---|--:|---|`);
for (const scale of process.argv.includes("--large") ? [1, 10] : [1]) {
  await timeList(page, 10_000 * scale, scale === 1);
  await timeRun(page, 100_000 * scale, scale === 1);
}
await timeTimeline(page);
await browser.close();
