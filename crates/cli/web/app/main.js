// Draws the page that the address names, again after every change.

import { render } from "lit-html";
import { page } from "app/address.js";
import { boot, watchServer } from "app/api.js";
import { comparePage } from "app/compare-page.js";
import { profilePage } from "app/profile-page.js";
import { routesPage } from "app/routes-page.js";
import { runsPage } from "app/runs-page.js";
import { onKey, restoreTheme, shell } from "app/shell.js";

const PAGES = new Map([
  ["routes", routesPage],
  ["profile", profilePage],
  ["compare", comparePage],
]);

let shown = page();

function draw() {
  const view = boot.profile ? profilePage : (PAGES.get(page()) ?? runsPage);
  render(shell(view()), document.body);
  if (shown !== page()) scrollTo(0, 0);
  shown = page();
  if (!boot.profile) {
    document.title = [document.querySelector("h1")?.textContent?.trim(), "xhprof"]
      .filter(Boolean)
      .join(" · ");
  }
}

addEventListener("hashchange", draw);
addEventListener("redraw", draw);
addEventListener("keydown", onKey);
restoreTheme();
draw();
if (!boot.profile) watchServer();
