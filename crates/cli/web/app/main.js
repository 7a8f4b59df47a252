// Draws the page that the address names, again after every change.

import { render } from "lit-html";
import { chosenInPanel, page, params } from "app/address.js";
import { boot, watchServer } from "app/api.js";
import { comparePage } from "app/compare-page.js";
import { arrive, findFocus, restorePlace, setFocus, watchPlace } from "app/place.js";
import { profilePage } from "app/profile-page.js";
import { routesPage } from "app/routes-page.js";
import { runsPage } from "app/runs-page.js";
import { onKey, restoreTheme, shell } from "app/shell.js";

const PAGES = new Map([
  ["routes", routesPage],
  ["profile", profilePage],
  ["compare", comparePage],
]);

let shown = { page: page(), panel: chosenInPanel() };

function draw() {
  const view = boot.profile ? profilePage : (PAGES.get(page()) ?? runsPage);
  const [focus, wasInPanel] = [findFocus(), document.activeElement?.closest(".panel")];
  render(shell(view()), document.body);
  // lit-html compares with what it last set, and not with what has been typed since.
  for (const box of document.querySelectorAll("input")) {
    const text = params()[box.name] ?? "";
    if (box.type === "search" && box.value !== text) box.value = text;
  }
  if (focus?.row) setFocus(focus);
  // A link in the panel replaces the panel, and so itself.
  if (wasInPanel && document.activeElement === document.body)
    /** @type {HTMLElement | null} */ (document.querySelector(".panel a"))?.focus({ preventScroll: true });
  if (shown.page !== page()) scrollTo(0, 0);
  else if (shown.panel !== chosenInPanel()) showPanel();
  shown = { page: page(), panel: chosenInPanel() };
  // A chart gets its height just after the page.
  queueMicrotask(restorePlace);
  if (!boot.profile) {
    document.title = [document.querySelector("h1")?.textContent?.trim(), "xhprof"]
      .filter(Boolean)
      .join(" · ");
  }
}

/** On a phone the panel covers the lower part of the screen, so the chart moves to the upper. */
function showPanel() {
  const [panel, chart] = [".panel", "bar-chart"].map((selector) => document.querySelector(selector));
  panel?.scrollTo(0, 0);
  if (!panel || !chart || !chosenInPanel() || getComputedStyle(panel).bottom !== "0px") return;
  queueMicrotask(() => scrollBy(0, Math.max(0, chart.getBoundingClientRect().top - 40)));
}

addEventListener("hashchange", () => {
  arrive();
  draw();
});
addEventListener("redraw", draw);
addEventListener("keydown", onKey);
restoreTheme();
watchPlace();
draw();
if (!boot.profile) watchServer();
