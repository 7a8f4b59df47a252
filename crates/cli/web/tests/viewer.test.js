// The viewer as a user meets it, on profiles that the extension has just recorded.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { DIST, PHP, ROOT, XHPROF, launch, output, scratchFolder, serve } from "./support.js";

const SHOP = join(ROOT, "crates/cli/web/tests/shop.php");
const MARKUP = `</script><!--<img src=x onerror="document.title='ran'">&amp;'`;

/** Profiles the shop into `folder`, and returns the file and the run's id. */
function record(folder, products, route = "cart", mode = "hierarchical") {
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

/** Any error in the page, a breach of its security policy included, fails the test. */
function viewerTest(name, body) {
  test(name, async () => {
    const folder = scratchFolder();
    const [browser, server] = await Promise.all([launch(), serve(folder)]);
    try {
      const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
      const errors = [];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => {
        if (message.type() === "error" && !/status of 40[49]/.test(message.text()))
          errors.push(message.text());
      });
      await body({ page, folder, open: (address = "") => page.goto(server.url + address), url: server.url });
      assert.deepEqual(errors, []);
    } finally {
      server.stop();
      await browser.close();
    }
  });
}

const frames = (page, name) =>
  page.locator("flame-graph g").filter({ has: page.getByText(name, { exact: true }) });
const rootIs = (page, name) =>
  page.locator("flame-graph g").first().getByText(name, { exact: true }).waitFor();
const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const click = (page, name) => page.getByRole("link", { name, exact: true }).click();
const report = (...values) => output(XHPROF, "report", ...values);

viewerTest("a new run appears by itself and leads to a file and line", async ({ page, folder, open }) => {
  await open();
  await shows(page, ".message", "No profiles yet");
  record(folder, 30);
  writeFileSync(join(folder, "cut.xhprof.json"), '{"xhprof_format":1,"mode"');
  await shows(page, "tr.damaged", "the file is cut short");
  await page.getByRole("link", { name: "shop.php" }).click();
  await shows(page, ".finding", /30×.*SELECT price.*shop.php:12, in the loop at\s*shop.php:17/s);
  await frames(page, "Shop\\total").click();
  assert.equal(await page.locator(".location").innerText(), `${SHOP}:15`);
  await shows(page, "ol[aria-label=Callers]", "Shop\\page");
  await shows(page, "ol[aria-label=Callees] li", /Shop\\price.*30×/s);
});

viewerTest("zoom, search, direction and metric live in the address", async ({ page, folder, open }) => {
  const run = record(folder, 30);
  await open(`#/profile?ids=${run.id}`);
  const widthsAtOnce = await frames(page, "Shop\\menu")
    .first()
    .evaluate(async (frame) => {
      await frame.dispatchEvent(new MouseEvent("click", { bubbles: true }));
      return ["flame-graph svg", "flame-graph rect"].map((part) =>
        document.querySelector(part).getAttribute("width"),
      );
    });
  assert.equal(widthsAtOnce[1], widthsAtOnce[0]);
  await rootIs(page, "Shop\\menu");
  assert.equal(await frames(page, "Shop\\total").count(), 0);
  await page.getByRole("searchbox").fill("MENU");
  await page.reload();
  await rootIs(page, "Shop\\menu");
  assert.equal(await page.locator("g.match:not(.bundle)").count(), 4);
  // The four nested calls count once.
  const [, inclusive] = report(run.file, "--only", "menu").match(/%.*?([\d.]+ .?s) .*Shop\\menu/);
  await shows(page, ".result", `4 call paths: ${inclusive},`);

  await page.goBack();
  await rootIs(page, "main()");
  await click(page, "Inverted");
  await rootIs(page, "All self cost");
  await frames(page, "usleep").click();
  await rootIs(page, "usleep");
  assert.equal(await frames(page, "Shop\\menu").count(), 4);
  assert.equal(await frames(page, "main()").count(), 3);
  await click(page, "Calls");
  await frames(page, "usleep").hover();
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
  await page.getByRole("searchbox").fill("");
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
    await frames(page, "library_inner").waitFor();
    await click(page, "Only my code");
    await frames(page, "library_inner").waitFor({ state: "detached" });
    await frames(page, "library_outer").waitFor();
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
  assert.match(await frames(page, "Shop\\total").getAttribute("class"), /more-3/);
  await click(page, "Swap");
  await shows(page, "g.less-3", "Shop\\total");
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
  await shows(page, ".summary", /Typical runs\s*5/);
  await page.locator("tr", { hasText: "small" }).getByRole("link", { name: "Profile" }).click();
  await click(page, "Only the hierarchical runs");
  await shows(page, ".heading", /2 runs.*mean per run.*Queries\s*16/s);
  await click(page, "Use as baseline");
  await click(page, "Routes");
  await page.locator("tr", { hasText: "large" }).getByRole("link", { name: "Compare" }).click();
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
  await shows(page, "h1", /\b(59|60|61) runs/);
  await page.getByRole("searchbox").fill("page-5");
  await shows(page, "h1", "10 runs");
});

viewerTest("the keyboard does it all", async ({ page, folder, open }) => {
  record(folder, 200);
  await open();
  await shows(page, "h1", "1 run");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("j", "Enter");
  await rootIs(page, "main()");
  await press("f", "ArrowDown", "ArrowDown", "Enter");
  assert.match(await page.locator(".trail").innerText(), /Reset zoom\s*page\s*(total|menu)/);
  await press("Backspace");
  await rootIs(page, "Shop\\page");
  await press("Escape", "Escape");
  await rootIs(page, "main()");
  await press("2");
  await shows(page, "th", "Inclusive");
  await press("/", "m", "e", "n", "u", "Escape", "j", "Enter");
  await shows(page, ".panel h2", "Shop\\menu");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await press("t");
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
    await frames(page, MARKUP).click();
    await shows(page, ".panel h2", MARKUP);
    await shows(page, "h1", MARKUP);
    assert.ok((await page.title()).includes(MARKUP));
    await page.getByRole("link", { name: /^Queries/ }).click();
    await shows(page, ".sql", "SELECT price");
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
  await frames(page, "b").hover();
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
    assert.ok((await page.locator("flame-graph g").count()) < 200);
    await shows(page, "g.match", "2000 more");
    for (let zooms = 0; zooms < 2; zooms++) await frames(page, "1 more").last().click();
    await frames(page, "deep399").waitFor();
  },
);

viewerTest("no page is wider than a phone", async ({ page, folder, open }) => {
  const [before, after] = [10, 20].map((products) => record(folder, products, "a-long-route".repeat(9)));
  await page.setViewportSize({ width: 375, height: 700 });
  const [run, both] = [
    `#/profile?ids=${after.id}`,
    `#/compare?before=ids%3D${before.id}&after=ids%3D${after.id}`,
  ];
  for (const address of [
    "#/runs",
    "#/routes",
    run,
    `${run}&tab=functions&fn=4`,
    `${run}&tab=queries`,
    `${run}&tab=io`,
    both,
    `${both}&tab=functions`,
  ]) {
    await open(address);
    await page.reload();
    await page.locator("tbody tr, flame-graph g").first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, address);
  }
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
    output(
      XHPROF,
      "run",
      "-q",
      "-o",
      `${folder}/`,
      "--",
      PHP,
      "-n",
      ...settings.map((line) => `-d${line}`),
      script,
    );
    await open();
    await click(page, "2 processes");
    await shows(page, "h1", "1 run");
    await shows(page, "tr", /↳.*died/s);
    await page.getByRole("link", { name: "job.php" }).first().click();
    await shows(page, ".heading", /2 processes.*Peak memory\s*8.1\d MiB/s);
    await click(page, "Net memory");
    await frames(page, "keep").click();
    await shows(page, ".panel", /Inclusive\s*100 KiB/);
    await frames(page, "keep").hover();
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
  server.stop();
});
