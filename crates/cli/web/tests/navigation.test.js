// What happens between pages and over time: Back, bookmarks, new runs and a server that goes away.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bar, click, copies, press, record, rootIs, runPhp, shows, viewerTest } from "./harness.js";
import { DIST, PHP, XHPROF, output, scratchFolder, serve } from "./support.js";

const visits = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => ({
    url: `/page-${first + index}`,
    started_us: 1.7e15 + (first + index) * 6e7,
    duration_us: 1000 + index,
    labels: [["tenant", String(first + index)]],
  }));
const focusedText = (page) => page.evaluate(() => document.activeElement.textContent.trim());

viewerTest(
  "Back undoes one search, and brings back the scroll and the focus",
  async ({ page, folder, open }) => {
    copies(folder, record(scratchFolder(), 1), visits(80));
    await open("#/routes");
    await click(page, "Runs");
    await shows(page, "h1", "80 runs");
    await press(page, "/", ..."tenant=7");
    await shows(page, "h1", /^1 run/);
    await page.goBack();
    await shows(page, "h1", "80 runs");
    assert.equal(await page.getByRole("searchbox").first().inputValue(), "");

    await press(page, "/", ..."page-1", "Escape");
    await shows(page, "h1", "80 runs");
    assert.equal(await page.getByRole("searchbox").first().inputValue(), "");
    await page.getByRole("link", { name: "/page-3", exact: true }).focus();
    const scroll = await page.evaluate(() => scrollY);
    await press(page, "Enter");
    await rootIs(page, "main()");
    await page.goBack();
    await page.waitForFunction((scroll) => scroll > 0 && scrollY === scroll, scroll);
    assert.equal(await focusedText(page), "/page-3");
  },
);

viewerTest(
  "a new run leaves the focus on its row, and a filter drops the picks",
  async ({ page, folder, open }) => {
    const run = record(scratchFolder(), 1);
    copies(folder, run, visits(3));
    await open();
    await shows(page, "h1", "3 runs");
    await press(page, "j", "j");
    copies(folder, run, visits(1, 9), "new");
    await shows(page, "h1", "4 runs");
    assert.equal(await focusedText(page), "/page-1");
    await press(page, "x");
    await shows(page, "h1", "1 of 4 runs");
    await press(page, "/", ..."page-2");
    await shows(page, "h1", /^1 run/);
  },
);

viewerTest("a drag around the first or the last point finds its run", async ({ page, folder, open }) => {
  copies(folder, record(scratchFolder(), 1), visits(3));
  for (const [from, to, name] of [
    [0.02, 0.06, "/page-0"],
    [0.94, 0.98, "/page-2"],
  ]) {
    await open("#/runs");
    await shows(page, "h1", "3 runs");
    const { x, y, width } = await page.locator(".u-over").boundingBox();
    await page.mouse.move(x + width * from, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width * to, y + 20, { steps: 4 });
    await page.mouse.up();
    await shows(page, "h1", /^1 run/);
    await shows(page, "tbody", name);
  }
});

viewerTest(
  "new runs are compared with the baseline, and only the slowed function stands out",
  async ({ page, folder, open }) => {
    const template = JSON.parse(readFileSync(record(scratchFolder(), 1).file));
    const save = (index, factor) => {
      const { tree, functions, metrics } = structuredClone(template);
      const wall = tree.costs[metrics.indexOf("wall")];
      // Every function is a microsecond slower in all of the later runs.
      tree.function.forEach(
        (id, node) =>
          (wall[node] =
            functions.name[id] === "usleep" ? wall[node] * factor + index * 9000 : wall[node] + factor * 333),
      );
      tree.costs[metrics.indexOf("wall")] = wall.map(Math.round);
      writeFileSync(
        join(folder, `${index}.json`),
        JSON.stringify({ ...template, tree, run: { id: `r${index}`, started_us: 1.7e15 + index * 1e6 } }),
      );
    };
    [0, 1, 2, 3, 4].forEach((index) => save(index, 1));
    await open();
    await shows(page, "h1", "5 runs");
    await click(page, "Use as baseline");
    [5, 6, 7, 8, 9].forEach((index) => save(index, 4));
    await shows(page, "h1", "10 runs");
    await click(page, "Compare all");
    await shows(page, ".sides", /5 runs.*5 runs.*beyond the noise/s);
    await click(page, "Functions");
    await shows(page, "tbody tr", "usleep");
    assert.deepEqual(await page.locator("tbody tr:has(.column-own .more) .name").allInnerTexts(), ["usleep"]);
  },
);

viewerTest("runs of two modes do not compare, and there is a way on", async ({ page, folder, open }) => {
  const [first, second] = ["sampled", "hierarchical", "sampled"].map((mode) =>
    record(folder, 5, "cart", mode),
  );
  await open("#/runs");
  await shows(page, "h1", "3 runs");
  await open(`#/compare?before=ids%3D${first.id}&after=ids%3D${second.id}`);
  await click(page, "Pick sampled runs to compare");
  await click(page, "Compare all");
  await shows(page, ".verdict", "one run a side");
});

viewerTest("a bookmark names the same function once a run is gone", async ({ page, folder, open }) => {
  const other = join(scratchFolder(), "other.php");
  writeFileSync(other, "<?php function a() { usleep(1); } function b() { a(); } b();");
  output(XHPROF, "run", "-q", "-o", join(folder, "a.json"), "--", PHP, other);
  record(folder, 20);
  await open("#/runs");
  await shows(page, "h1", "2 runs");
  await click(page, "Merge all");
  await bar(page, "Shop\\total").click();
  await shows(page, ".panel h2", "Shop\\total");
  const bookmark = page.url();
  rmSync(join(folder, "a.json"));
  await open("#/runs");
  await shows(page, "h1", /^1 run/);
  await page.goto("about:blank");
  await page.goto(bookmark);
  await rootIs(page, "Shop\\total");
  await shows(page, ".panel h2", "Shop\\total");
  await page.goto(bookmark.replaceAll(/(fn|zoom)=/g, "$1=x"));
  await shows(page, ".panel h2", "Not in these runs");
});

viewerTest(
  "a query has all of its callers, and the panel starts at its top",
  async ({ page, folder, open }) => {
    const script = join(scratchFolder(), "job.php");
    const senders = [30, 70, 1, 1, 1].map(
      (times, id) =>
        `function f${id}($db) { for ($i = 0; $i < ${times}; $i++) ${id ? '$db->query("SELECT 1")' : '$db->prepare("SELECT 1")->execute()'}; } f${id}($db);`,
    );
    writeFileSync(
      script,
      `<?php $db = new PDO("sqlite::memory:");\n${senders.join("\n")}\nfunction r($n) { usleep(9); $n && s($n - 1); } function s($n) { r($n); $n && s($n - 1); } r(3);`,
    );
    runPhp(
      folder,
      "-n",
      "-dextension=pdo",
      "-dextension=pdo_sqlite",
      `-dextension=${join(DIST, "xhprof.so")}`,
      script,
    );
    await page.setViewportSize({ width: 1400, height: 300 });
    await open("#/profile?find=nothing");
    await shows(page, ".findings", /A query is repeated.*103 calls.*SELECT \?.*job.php:3/s);
    await page.getByRole("link", { name: /^Queries/ }).click();
    await click(page, "and 2 more");
    await shows(page, ".panel", /Calls\s*103.*f1.*70×.*f0.*30×.*f4/s);
    await press(page, "j", "p");
    assert.ok(await page.evaluate(() => document.activeElement.closest(".panel") !== null));
    await page.locator(".panel li", { hasText: "f4" }).getByRole("link").click();
    await shows(page, ".panel h2", "f4");
    assert.equal(await page.locator(".panel").evaluate((panel) => panel.scrollTop), 0);

    await open("#/profile?tab=functions");
    await page.locator("tbody").getByRole("link", { name: "s", exact: true }).click();
    await shows(page, "ol[aria-label=Callees] li", /^\s*s\s*recursive/);
    await shows(page, ".panel", "costs overlap");
  },
);

viewerTest(
  "a project shows only its profiles, and a classic one by its file's name",
  async ({ page, folder, open }) => {
    mkdirSync(join(folder, "vendor"));
    const others = {
      "composer.json": '{\n  "name": "a/b",\n  "require": {"php": "^8"}\n}',
      "vendor/block.json": '{"attributes": {"a": {"type": "string"}}, "profile": {}}',
      "vendor/empty.json": "{}",
      "vendor/list.json": "[]",
      "vendor/tsconfig.json": "{ // loose\n}",
      "vendor/map.json": '{"a==>b": {"x": 1}}',
      "old.xhprof": 'a:1:{s:6:"main()";a:2:{s:2:"ct";i:1;s:2:"wt";i:9;}}',
    };
    for (const [name, text] of Object.entries(others)) writeFileSync(join(folder, name), text);
    await open();
    await click(page, "old.xhprof");
    await shows(page, "h1", "old.xhprof");
    await click(page, "Queries");
    await shows(page, ".nothing", "not recorded");
    await page.goBack();
    await page.goBack();
    await shows(page, "h1", /^1 run/);
  },
);

viewerTest(
  "a server that pauses or restarts is noticed, and the tab recovers",
  async ({ page, folder, expectErrors }) => {
    expectErrors(/ERR_CONNECTION|ERR_EMPTY_RESPONSE/);
    const [run, token] = [record(scratchFolder(), 1), join(scratchFolder(), "token")];
    writeFileSync(token, "0123456789abcdef");
    copies(folder, run, visits(1));
    const first = await serve(folder, "--token-file", token);
    await page.goto(first.url.replace("YOUR-TOKEN", "0123456789abcdef"));
    await shows(page, "h1", "1 run");
    first.child.kill("SIGSTOP");
    await shows(page, ".state", "Not connected");
    first.stop();
    await once(first.child, "exit");
    copies(folder, run, visits(1, 5), "new");
    const second = await serve(folder, "--token-file", token, "--port", new URL(first.url).port);
    await shows(page, "h1", "2 runs");
    await page.locator(".state.live").waitFor();
    second.stop();
  },
);

viewerTest(
  "no token and a bad address get a page that says what to do",
  async ({ page, folder, open, url, expectErrors }) => {
    expectErrors(/status of 40[01]/);
    record(folder, 1);
    for (const address of [new URL(url).origin, url.replace("/?", "/nothing?")]) {
      await page.goto(address);
      await shows(page, "p", "Open the address that xhprof serve printed");
    }
    for (const address of [
      "#/runs?from=x",
      "#/compare?before=ids%3Da",
      "#/compare?before=mode%3Dx&after=a",
    ]) {
      await open(address);
      await shows(page, ".message", /address is damaged.*All runs/s);
    }
  },
);

viewerTest("a run shows though another command has indexed it first", async ({ page, folder, open }) => {
  record(folder, 1);
  await open();
  await shows(page, "h1", "1 run");
  await page.goto("about:blank");
  record(folder, 2);
  output(XHPROF, "routes", folder);
  await open();
  await shows(page, "h1", "2 runs");
});

viewerTest(
  "a baseline keeps out runs that arrive later but started earlier",
  async ({ page, folder, open }) => {
    const run = record(scratchFolder(), 1);
    const at = (...seconds) => seconds.map((second) => ({ url: "/a", started_us: 1.7e15 + second * 1e6 }));
    copies(folder, run, at(1, 3, 5));
    await open();
    await shows(page, "h1", "3 runs");
    await click(page, "Use as baseline");
    copies(folder, run, at(2, 4), "late");
    await shows(page, "h1", "5 runs");
    await click(page, "Compare all");
    await shows(page, ".sides", /3 runs.*2 runs/s);
  },
);

viewerTest(
  "Esc clears a search that was left, and the panel keeps the focus",
  async ({ page, folder, open }) => {
    await open(`#/profile?ids=${record(folder, 30).id}&tab=functions`);
    await page.getByRole("searchbox").fill("price");
    await press(page, "Enter", "Escape");
    await page.waitForURL((url) => !url.hash.includes("price"));
    await press(page, "p", "Enter");
    await page.waitForURL(/fn=|op=/);
    await page.locator(".panel :focus").waitFor();
  },
);
