// What bench/features runs.

import { spawnSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PHP, ROOT, XHPROF, launch, output, scratchFolder } from "../tests/support.js";
import { indexed, load, median } from "./timing.js";

const SIZES = process.argv.length > 2 ? process.argv.slice(2) : ["10", "300", "3000"];
const SETTINGS = [
  ...["ctype", "mbstring", "pdo", "pdo_sqlite"].map((name) => `extension=${name}`),
  ...["include_path=/usr/share/php", "memory_limit=-1", "error_reporting=1"],
];
const RULES = ["-r", "each *::testPage queries <= 20", "-r", "queries <= baseline", "--baseline"];
/** TRACED, AGAIN and SAMPLED stand for a command's folder of runs, and MAIN for the first's main process. */
const COMMANDS = [
  ["report", "TRACED"],
  ...["--app", "--tree", "--queries", "--io", "--json", "--markdown"].map((view) => [
    "report",
    "TRACED",
    view,
  ]),
  ["report", "MAIN", "--timeline"],
  ...[[], ["--lines"], ["--holders"]].map((view) => ["report", "SAMPLED", ...view]),
  ["diff", "TRACED", "AGAIN"],
  ["check", "TRACED", ...RULES, "AGAIN"],
  ...["html", "pprof", "trace"].map((format) => ["export", "MAIN", "--format", format]),
];
/** The run, the tab's part of the address, and what shows once it is there. */
const PAGES = [
  ["TRACED", "tab=flame", "bar-chart"],
  ["TRACED", "tab=timeline", "bar-chart"],
  ...["functions", "packages", "queries", "io"].map((tab) => ["TRACED", `tab=${tab}`, "tbody tr"]),
  ["SAMPLED", "tab=memory", ".memory td"],
];

/** @type {Map<string, number[]>} */
const rows = new Map();

/** @param {string} work @param {number} milliseconds */
function note(work, milliseconds) {
  rows.set(work, [...(rows.get(work) ?? []), milliseconds]);
}

/** A broken budget is no failure here. @param {string} program @param {string[]} values */
function time(program, values) {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, values, { stdio: ["ignore", "ignore", "pipe"] });
  if (status !== 0 && !(status === 1 && values[0] === "check")) throw new Error(`${values}: ${stderr}`);
  return performance.now() - start;
}

/** The run of a command's main process, which starts first. @param {string} folder */
function mainRun(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".json"),
  );
  const file = join(folder, files.sort()[0]);
  return { file, id: JSON.parse(readFileSync(file, "utf8")).run.id };
}

/** Returns the folders of runs. @param {string} modules */
function record(modules) {
  const application = scratchFolder();
  output(PHP, "-n", join(ROOT, "bench/features-app.php"), application, modules);
  const php = [PHP, "-n", ...SETTINGS.map((line) => `-d${line}`), join(application, "index.php")];
  const run = (/** @type {string} */ folder, /** @type {string[]} */ ...options) =>
    time(XHPROF, ["run", "-o", `${folder}/`, ...options, "--", ...php]);
  const folders = { TRACED: scratchFolder(), AGAIN: scratchFolder(), SAMPLED: scratchFolder() };
  // It compiles the templates.
  run(scratchFolder());
  run(folders.AGAIN);
  note("run, with the application's own time", run(folders.TRACED));
  note("run --mode sampled --cpu --heap", run(folders.SAMPLED, "--mode", "sampled", "--cpu", "--heap"));
  return folders;
}

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
for (const modules of SIZES) {
  const folders = record(modules);
  /** @type {Record<string, string>} */
  const paths = { ...folders, MAIN: mainRun(folders.TRACED).file };
  for (const command of COMMANDS) {
    const values = command.map((value) => paths[value] ?? value);
    const work = command[0] === "check" ? "check, a budget for each test" : command.join(" ");
    note(
      work.replace(" SAMPLED", " on the sampled run").replace(/ [A-Z]+/g, ""),
      await median(async () => time(XHPROF, values)),
    );
  }
  for (const [runs, tab, result] of PAGES) {
    const server = await indexed(paths[runs], 1);
    const address = `${server.url}#/profile?ids=${mainRun(paths[runs]).id}&${tab}`;
    note(`The viewer, ${tab}`, await median(() => load(page, address, result)));
    server.stop();
  }
}
await browser.close();
console.log(`| Modules | ${SIZES.join(" | ")} |\n|---|${"--:|".repeat(SIZES.length)}`);
for (const [work, times] of rows)
  console.log(`| ${work} | ${times.map((time) => `${Math.round(time)} ms`).join(" | ")} |`);
