// The viewer as a user meets it, on profiles that the extension has just recorded.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import {
  SHOP,
  bar,
  boxes,
  click,
  press,
  record,
  report,
  rootIs,
  runPhp,
  shows,
  viewerTest,
} from "./harness.js";
import { DIST, PHP, XHPROF, output, scratchFolder, serve } from "./support.js";

const MARKUP = `</script><!--<img src=x onerror="document.title='ran'">&amp;'`;

viewerTest("a new run appears by itself and leads to a file and line", async ({ page, folder, open }) => {
  await open();
  await shows(page, ".message", "No profiles yet");
  record(folder, 30);
  writeFileSync(join(folder, "cut.xhprof.json"), '{"xhprof_format":1,"mode"');
  await shows(page, "tr.damaged", "the file is cut short");
  await page.getByRole("link", { name: "shop.php" }).click();
  await shows(page, ".finding", /30×.*SELECT price.*shop.php:12, in the loop at\s*shop.php:17/s);
  await bar(page, "Shop\\total").click();
  assert.equal(await page.locator(".location").innerText(), `${SHOP}:15`);
  await shows(page, "ol[aria-label=Callers]", "Shop\\page");
  await shows(page, "ol[aria-label=Callees] li", /Shop\\price.*30×/s);
});

viewerTest("zoom, search, direction and metric live in the address", async ({ page, folder, open }) => {
  const run = record(folder, 30);
  await open(`#/profile?ids=${run.id}`);
  await bar(page, "Shop\\menu").dblclick();
  await rootIs(page, "Shop\\menu");
  assert.equal((await bar(page, "Shop\\total").all()).length, 0);
  await page.getByRole("searchbox").fill("MENU");
  await page.reload();
  await rootIs(page, "Shop\\menu");
  assert.equal((await boxes(page)).filter((box) => box.style === "match").length, 4);
  // The four nested calls count once.
  const [, inclusive] = report(run.file, "--only", "menu").match(/%.*?([\d.]+ .?s) .*Shop\\menu/);
  await shows(page, ".result", `4 call paths: ${inclusive},`);

  await page.goBack();
  await page.goBack();
  await rootIs(page, "main()");
  await click(page, "Inverted");
  await rootIs(page, "All self cost");
  await bar(page, "usleep").click();
  await rootIs(page, "usleep");
  assert.equal((await bar(page, "Shop\\menu").all()).length, 4);
  assert.equal((await bar(page, "main()").all()).length, 3);
  await click(page, "Calls");
  await bar(page, "usleep").hover();
  await shows(page, ".tooltip", /usleep\s*3, /);
});

viewerTest("the tables have the figures of the report", async ({ page, folder, open }) => {
  const run = record(folder, 12);
  await open(`#/profile?ids=${run.id}&tab=functions&find=Shop\\`);
  await shows(page, ".result", /^\s*4 of/);
  const lines = report(run.file, "--only", "Shop\\").split("\n");
  for (const row of await page.locator("tbody tr").all()) {
    const name = await row.locator(".name").textContent();
    const line = lines.find((line) => line.includes(`${name.trim()} `));
    for (const cost of await row.locator(".meter").allInnerTexts())
      assert.ok(line.includes(cost.trim()), `${cost} in ${line}`);
  }
  await click(page, "Packages");
  await click(page, "Namespace");
  // One page, one total, twelve prices and four menus.
  assert.equal(
    await page.locator("tbody tr", { hasText: "Shop" }).locator(".column-calls").innerText(),
    "18",
  );
  await page.getByRole("link", { name: /^Queries/ }).click();
  assert.match(await page.locator("tbody tr").first().innerText(), /WHERE id = \?.*12×/s);
});

viewerTest(
  "time goes by kind, other I/O has its line, and a library folds",
  async ({ page, folder, open }) => {
    const { file, id } = record(folder, 30);
    const waits = JSON.parse(report(file, "--json")).split.find(({ kind }) => kind === "wait");
    await open();
    assert.ok(
      (await page.locator("td .split").getAttribute("title")).includes(`other waits ${waits.percent}%`),
    );
    await open(`#/profile?ids=${id}`);
    await shows(page, ".kinds li", `other waits ${waits.percent}%`);
    await page.getByRole("link", { name: /^Other I\/O/ }).click();
    await shows(page, "tbody tr", /usleep\s*shop.php:20/);
    await click(page, "Flame graph");
    await bar(page, "library_inner").waitFor();
    await click(page, "Only my code");
    await shows(page, ".scope [aria-current=true]", "Only my code");
    await bar(page, "library_outer").waitFor();
    assert.deepEqual(await bar(page, "library_inner").all(), []);
  },
);

viewerTest("two runs compare", async ({ page, folder, open }) => {
  [10, 300].forEach((products) => record(folder, products));
  await open();
  await shows(page, "h1", "2 runs");
  for (const box of await page.getByRole("checkbox").all()) await box.check();
  await click(page, "Compare the two");
  await click(page, "Calls");
  await shows(page, "ol[aria-label='Costs more'] li", /Shop\\price\s*\+290/);
  assert.equal((await bar(page, "Shop\\total").all())[0].style, "more-3");
  await click(page, "Swap");
  await shows(page, "ol[aria-label='Costs less']", "price");
  assert.equal((await bar(page, "Shop\\total").all())[0].style, "less-3");
  await click(page, "Functions");
  await shows(page, "tbody tr", /Shop\\price.*300\s*10\s*-290/s);
  await page.locator("tbody tr", { hasText: "usleep" }).click();
  await click(page, "Wall time");
  await shows(page, "table.change", "Inclusive");
  assert.equal(await page.locator(".panel h2").innerText(), "usleep");
});

viewerTest("routes merge, and compare as selections", async ({ page, folder, open }) => {
  [
    [10, "small"],
    [20, "small"],
    [100, "large"],
    [102, "large"],
  ].forEach((run) => record(folder, ...run));
  record(folder, 10, "small", "sampled");
  await open("#/routes");
  await shows(page, ".summary", /Typical runs\s*4/);
  await page.locator("tr", { hasText: "small" }).getByRole("link", { name: "Profile" }).click();
  await shows(page, ".notice", "1 sampled run");
  await shows(page, "h1", /^\s*small/);
  await shows(page, ".heading", /2 runs.*mean per run.*Queries\s*16/s);
  await click(page, "Use as baseline");
  await click(page, "Routes");
  await page.locator("tr", { hasText: "large" }).getByRole("link", { name: "Compare", exact: true }).click();
  await click(page, "Calls");
  await click(page, "Functions");
  await shows(page, "tbody tr", /Shop\\price.*15\s*101\s*\+86/s);
});

viewerTest("the list sorts, searches and narrows to a dragged period", async ({ page, folder, open }) => {
  const profile = JSON.parse(readFileSync(record(scratchFolder(), 1).file));
  for (let run = 0; run < 120; run++) {
    const started = (1_700_000_000 + run * 60) * 1e6;
    profile.run = { url: `/page-${run}`, started_us: started, duration_us: (200 - run) * 1000 };
    writeFileSync(join(folder, `${run}.json`), JSON.stringify(profile));
  }
  await open();
  await shows(page, "h1", "120 runs");
  await shows(page, "tbody tr:first-child", "/page-119");
  await click(page, "Duration");
  await shows(page, "tbody tr:first-child", "200 ms");
  await click(page, "Next");
  await shows(page, ".pager", "101–120 of 120");
  const { x, y, width } = await page.locator(".u-over").boundingBox();
  await page.mouse.move(x + width * 0.25, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.75, y + 20, { steps: 4 });
  await page.mouse.up();
  await shows(page, "h1", /\b(5[5-9]|6[0-5]) runs/);
  await page.getByRole("searchbox").first().fill("page-5");
  await shows(page, "h1", "10 runs");
});

viewerTest("the keyboard does it all", async ({ page, folder, open }) => {
  record(folder, 200);
  await open();
  await shows(page, "h1", "1 run");
  await press(page, "j", "Enter");
  await rootIs(page, "main()");
  await press(page, "f", "ArrowDown", "ArrowDown", "Enter");
  assert.match(await page.locator(".trail").innerText(), /Reset zoom\s*page\s*(total|menu)/);
  await press(page, "Backspace");
  await rootIs(page, "Shop\\page");
  await press(page, "Escape", "Escape");
  await rootIs(page, "main()");
  await press(page, "3");
  await shows(page, "th", "Inclusive");
  await press(page, "/", "m", "e", "n", "u", "Enter", "j", "Enter");
  await shows(page, ".panel h2", "Shop\\menu");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await press(page, "t");
  await page.reload();
  assert.notEqual(await background(), light);
});

viewerTest("users' text stays text, served and saved", async ({ page, folder, open }) => {
  const run = record(folder, 30, MARKUP);
  const profile = JSON.parse(readFileSync(run.file));
  profile.run.url = MARKUP;
  profile.files = profile.files.map((file) => file + MARKUP);
  profile.functions.name = profile.functions.name.map((name) => (name === "Shop\\page" ? MARKUP : name));
  writeFileSync(run.file, JSON.stringify(profile));
  const saved = join(scratchFolder(), "run.html");
  output(XHPROF, "export", run.file, "--format", "html", "-o", saved);

  const isClean = async () => assert.equal(await page.locator("img").count(), 0);
  for (const list of ["#/runs", "#/routes"]) {
    await open(list);
    await shows(page, "tbody", MARKUP);
    await isClean();
  }
  await open(`#/profile?ids=${run.id}`);
  for (const address of [page.url(), pathToFileURL(saved).href]) {
    await page.goto(address);
    await bar(page, MARKUP).click();
    await shows(page, ".panel h2", MARKUP);
    await shows(page, "h1", MARKUP);
    assert.ok((await page.title()).includes(MARKUP));
    await page.getByRole("link", { name: /^Queries/ }).click();
    await shows(page, ".sql", "SELECT price");
    await click(page, "Timeline");
    await bar(page, MARKUP).click();
    await shows(page, "ol[aria-label=Stack]", MARKUP);
    await isClean();
  }
});

viewerTest("the export menu gives what the command does", async ({ page, folder, open }) => {
  const run = record(folder, 5);
  await open(`#/profile?ids=${run.id}`);
  await page.getByRole("button", { name: "Export" }).click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: /^folded/ }).click(),
  ]);
  assert.equal(download.suggestedFilename(), `run-${run.id}.folded`);
  assert.equal(
    readFileSync(await download.path(), "utf8").trim(),
    output(XHPROF, "export", run.file, "--format", "folded"),
  );
});

viewerTest("an uploaded classic profile is drawn as an estimate", async ({ page, open, url }) => {
  const profile = {
    "main()==>a": { ct: 1, wt: 80 },
    "a==>b": { ct: 2, wt: 50 },
    "main()": { ct: 1, wt: 100 },
  };
  const body = JSON.stringify({ profile, meta: { url: "/p" } });
  const { id } = await (await fetch(url.replace("/?", "/run/import?&"), { method: "POST", body })).json();
  await open(`#/profile?ids=${id}`);
  await shows(page, ".notice", "estimated");
  await bar(page, "b").hover();
  await shows(page, ".tooltip", "50.0 µs, 50.0% of all");
});

viewerTest(
  "a tree too wide or deep to draw is reached by zoom and search",
  async ({ page, folder, open }) => {
    const deep = Array.from({ length: 400 }, (_, depth) => `deep${depth}`).join("==>");
    const stacks = Array.from({ length: 4000 }, (_, index) => (index % 2 ? deep : `wide${index}`));
    const samples = stacks.map((stack, index) => [
      (1_700_000_000 + index / 10).toFixed(6),
      `main()==>${stack}`,
    ]);
    writeFileSync(join(folder, "samples.json"), JSON.stringify(Object.fromEntries(samples)));
    await open("#/profile?find=wide3998");
    await shows(page, ".result", "1 call path: 100 ms");
    assert.ok((await boxes(page)).length < 200);
    assert.equal((await bar(page, "2000 more").all())[0].style, "match");
    for (let zooms = 0; zooms < 2; zooms++) await bar(page, "1 more", { isLast: true }).click();
    await bar(page, "deep399").waitFor();
  },
);

viewerTest("no page is wider than a phone", async ({ page, folder, open }) => {
  const [before, after] = [10, 20].map((products) => record(folder, products, "a-long-route".repeat(9)));
  await page.setViewportSize({ width: 320, height: 700 });
  const [run, both] = [
    `#/profile?ids=${after.id}`,
    `#/compare?before=ids%3D${before.id}&after=ids%3D${after.id}`,
  ];
  for (const address of [
    "#/runs",
    "#/routes",
    run,
    "#/routes?sort=count",
    `${run}&tab=functions&fn=none`,
    `${run}&tab=timeline&bar=0.0`,
    `${run}&tab=packages`,
    `${run}&tab=queries`,
    `${run}&tab=io`,
    both,
    `${both}&tab=functions`,
  ]) {
    await open(address);
    await page.reload();
    await page.locator("tbody tr, bar-chart").first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320, address);
    if (address.includes("routes")) assert.ok(await page.locator("th[aria-sort=descending]").isVisible());
  }
  await open(run);
  await bar(page, "Shop\\total").click();
  await shows(page, ".panel h2", "total");
  const [chart, panel] = await Promise.all(
    ["bar-chart", ".panel"].map((part) => page.locator(part).boundingBox()),
  );
  assert.ok(chart.y >= 0 && chart.y + 100 < panel.y, `${chart.y} above ${panel.y}`);
});

viewerTest(
  "a command's processes are one row, and a frame has its panel's memory",
  async ({ page, folder, open }) => {
    const script = join(scratchFolder(), "job.php");
    writeFileSync(
      script,
      `<?php function keep() { static $a; $a = str_pad("", 100_000); $b = str_repeat("x", 8 << 20); }
    keep(); pcntl_fork() ? pcntl_wait($status) : missing();`,
    );
    const settings = [`extension=${join(DIST, "xhprof.so")}`, "display_errors=0", "log_errors=0"];
    runPhp(folder, "-n", ...settings.map((line) => `-d${line}`), script);
    await open();
    await click(page, "2 processes");
    await shows(page, "h1", "1 run");
    await shows(page, "tr", /↳.*died/s);
    await page.getByRole("link", { name: "job.php" }).first().click();
    await shows(page, ".heading", /2 processes.*Peak memory\s*8.1\d MiB/s);
    await click(page, "Net memory");
    await bar(page, "keep").click();
    await shows(page, ".panel", /Inclusive\s*100 KiB/);
    await bar(page, "keep").hover();
    await shows(page, ".tooltip", /100 KiB; self -8.00 MiB/);
  },
);

viewerTest("a holder leads to its line, whose source needs --source", async ({ page, folder, open }) => {
  const source = scratchFolder();
  const script = join(source, "job.php");
  writeFileSync(
    script,
    `<?php function keep($size) {\n  return str_pad("<b>hunter</b>", $size);\n}\n$rows = keep(8 << 20);`,
  );
  output(XHPROF, "run", "-q", "--heap", "-o", `${folder}/`, "--", PHP, script);
  const server = await serve(folder, "--source", source);
  after(server.stop);
  for (const [start, text] of [
    [open, /100%\s*2\s*8.00 MiB.*shown only with --source/s],
    [() => page.goto(server.url), /100%\s*2\s*return str_pad\("<b>hunter/],
  ]) {
    await start();
    await page.getByRole("link", { name: "job.php" }).first().click();
    await click(page, "Live memory");
    await click(page, "Memory");
    await shows(page, "tr", /global \$rows.*8.0\d MiB/s);
    await click(page, "at job.php:2 in keep");
    await shows(page, ".panel", text);
  }
});
