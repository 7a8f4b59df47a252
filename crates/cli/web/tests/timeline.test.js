// Why was that request slow: the timeline, the slowest runs of a route, and processes that are stuck.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { bar, boxes, click, copies, press, record, shows, viewerTest } from "./harness.js";
import { DIST, PHP, XHPROF, output, scratchFolder } from "./support.js";

viewerTest("the timeline zooms, pans, finds a query and shows its stack", async ({ page, folder, open }) => {
  const run = record(folder, 30);
  await open(`#/profile?ids=${run.id}`);
  await click(page, "Timeline");
  await bar(page, "Shop\\menu", { isLast: true }).click();
  await shows(page, "ol[aria-label=Stack]", /(menu.*){4}page/s);

  const total = async () => (await bar(page, "Shop\\total").all())[0];
  const whole = await total();
  await bar(page, "Shop\\total").hover();
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -40);
  await page.keyboard.up("Control");
  await page.waitForURL(/stretch=/);
  const near = await total();
  assert.ok(near.width > whole.width * 1.2);
  const { x, y } = await page.locator("bar-chart").boundingBox();
  await page.mouse.move(x + 400, y + 40);
  await page.mouse.down();
  await page.mouse.move(x + 300, y + 40, { steps: 4 });
  await page.mouse.up();
  const moved = await total();
  assert.ok(Math.abs(near.x + near.width - 100 - (moved.x + moved.width)) < 2);

  await page.getByRole("searchbox").fill("select price");
  // A fetch that a busy machine holds up gets a bar of its own.
  const [found] = (await page.locator(".result", { hasText: "found" }).innerText()).match(/\d+/);
  assert.ok(found >= 30 && found <= 60, found);
  await click(page, "Next");
  await shows(
    page,
    ".panel",
    /SELECT price.*shop.php:12.*PDO::query.*price.*shop.php:12.*total.*shop.php:18/s,
  );
  await page.reload();
  await shows(page, ".result", `1 of ${found} found`);
  assert.ok((await boxes(page)).some((box) => box.isChosen && box.style === "match" && box.width > 500));
  await press(page, "Escape", "Escape");
  assert.doesNotMatch(page.url(), /stretch|bar=/);
});

viewerTest(
  "a route's slowest runs, and one outlier, compare with its typical ones",
  async ({ page, folder, open }) => {
    const request = (milliseconds) => (_, index) => ({
      url: `/checkout/${index}`,
      started_us: 1.7e15 + index * 1e6,
      duration_us: milliseconds * 1000 + index,
    });
    copies(folder, record(scratchFolder(), 1), Array.from({ length: 38 }, request(25)), "usual");
    copies(folder, record(scratchFolder(), 300), Array.from({ length: 2 }, request(330)), "slow");
    await open("#/routes");
    await shows(page, "tbody tr", /40.*25.0 ms/s);
    // The shares are measured, so they are the command's and no fixed figure.
    const [share] = output(XHPROF, "routes", folder).match(/other waits [\d.]+%/);
    await page.getByRole("link", { name: new RegExp(`Slowest 5%.*${share}.*usleep at shop.php:20`) }).click();
    await shows(page, ".sides", /The middle half, 20 runs.*The slowest 5%, 2 runs.*far outside/s);
    await shows(page, ".panel", /1 → 300 calls.*SELECT price/s);

    await open("#/profile?ids=slow0");
    await click(page, "Compare with its route");
    await shows(page, ".verdict", "one run, far outside");
    await shows(page, "ol[aria-label='Costs more'] li", "usleep");
  },
);

viewerTest("times end with the response, and select", async ({ page, folder, open }) => {
  const runs = [
    { url: "/mail", duration_us: 519_000, response_us: 20_000, status: 200 },
    { url: "/slow", duration_us: 90_000, status: 503 },
  ];
  copies(folder, record(scratchFolder(), 1), runs);
  await open();
  await shows(page, "tbody tr", /mail.*20.0 ms.*\+499 ms/s);
  await page.getByRole("searchbox", { name: "Slower than" }).fill("50");
  await shows(page, "h1", "1 run");
  await page.getByRole("combobox", { name: "Status" }).selectOption("4xx");
  await shows(page, ".nothing", "No run matches");
});

viewerTest(
  "a stuck process is listed until it is killed, and is then a run",
  async ({ page, folder, open }) => {
    const settings = [
      `extension=${join(DIST, "xhprof.so")}`,
      "xhprof.auto_start=sampled",
      `xhprof.output_dir=${folder}`,
    ];
    const worker = spawn(PHP, [
      "-n",
      ...settings.map((line) => `-d${line}`),
      "-r",
      "function stuck() { sleep(99); } stuck();",
    ]);
    try {
      await open();
      await shows(page, ".running tr", /stuck → sleep.*waiting/s);
      await shows(page, ".nothing", "No run has ended yet");
    } finally {
      worker.kill("SIGKILL");
    }
    await page.locator(".runs tr", { hasText: "killed" }).click();
    await shows(page, ".notice", "Last seen in stuck → sleep");
    await click(page, "Runs");
    assert.equal(await page.locator(".running").count(), 0);
  },
);
