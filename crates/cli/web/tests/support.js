// Starts the viewer and a browser, for the tests and the benchmark.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const DIST = process.env.DIST ?? join(ROOT, "dist");
export const XHPROF = join(DIST, "xhprof");

const cleanUps = [];
process.on("exit", () => cleanUps.forEach((cleanUp) => cleanUp()));

export function output(program, ...values) {
  return execFileSync(program, values, { encoding: "utf8", maxBuffer: Infinity }).trim();
}

export const PHP = output(process.env.PHP_CONFIG ?? "php-config", "--php-binary");

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "xhprof-viewer-"));
  cleanUps.unshift(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

process.env.XDG_CACHE_HOME = scratchFolder();

export async function serve(folder, ...options) {
  const port = options.includes("--port") ? [] : ["--port", "0"];
  const child = spawn(XHPROF, ["serve", folder, ...port, ...options], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  const stop = () => child.kill("SIGKILL");
  cleanUps.unshift(stop);
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "close")]);
  if (typeof url !== "string") throw new Error(`the viewer did not start: ${errors}`);
  return { url, stop, child };
}

export function launch() {
  const executablePath = output("sh", "-c", 'command -v "${CHROMIUM:-chromium}"');
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
