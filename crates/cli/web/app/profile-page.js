// One run, or the mean of several.

import { html } from "lit-html";
import { amended, link, params, queryString, selection } from "app/address.js";
import { Resource, boot } from "app/api.js";
import { flamePane } from "app/flame-pane.js";
import { FlameTree } from "app/flame-tree.js";
import { METRIC_NAMES, amount, count, counted, peakMemory } from "app/format.js";
import { functionPanel, missingPanel, operationPanel, overviewPanel } from "app/function-panel.js";
import { chosenFunction, functionAddress, remembered } from "app/functions.js";
import { operationKey, operationsPane, splitHeading } from "app/io.js";
import { memoryPane } from "app/memory.js";
import { functionsPane, groupsPane } from "app/profile-tables.js";
import { extent, pending, title } from "app/source.js";
import { timelineParts } from "app/timeline-pane.js";
import {
  exportMenu,
  figure,
  metricChoices,
  notice,
  statusBadge,
  tabs,
  tags,
  workbench,
} from "app/widgets.js";

/**
 * @typedef {object} View
 * @property {ProfileDocument} profile
 * @property {Metric} metric
 * @property {FlameTree} tree
 * @property {(sum: number | null, metric?: Metric) => string} mean a sum over the runs, shown per run
 */

/** @type {Resource<ProfileDocument>} */
const resource = new Resource("profile", { isPartial: ({ source }) => source.isPartial });

const viewOf = remembered((/** @type {ProfileDocument} */ profile, /** @type {Metric} */ metric) => {
  const { runs } = profile.source;
  const tree = new FlameTree(profile.tree, [
    { own: profile.tree.own[metric], width: profile.tree.width[metric], runs },
  ]);
  /** @type {View} */
  const view = {
    profile,
    metric,
    tree,
    mean: (sum, of = metric) => amount(of, sum === null ? null : sum / runs),
  };
  return view;
});

function scope() {
  return { ...selection(), app: params().app };
}

export function profilePage() {
  const profile = boot.profile ?? resource.want(scope());
  if (!profile) return pending(resource);
  const { tab = "flame", metric: wanted = boot.metric, fn, op } = params();
  const view = viewOf(profile, profile.metrics.find((metric) => metric === wanted) ?? profile.primary);
  const { functions, tree, io, heap, hasTimeline } = profile;
  const [queries, others] = [true, false].map((isSql) => io.filter(({ kind }) => (kind === "sql") === isSql));
  const chosen = chosenFunction(functions, fn);
  const operation = op ? io.find((one) => operationKey(one) === op) : undefined;
  const timeline = tab === "timeline" && hasTimeline ? timelineParts(functions, scope()) : null;
  const pane = new Map([
    ["functions", functionsPane],
    ["packages", groupsPane],
    ["queries", () => operationsPane(view, queries, true)],
    ["io", () => operationsPane(view, others, false)],
    ["memory", heap ? () => memoryPane(heap, functions) : undefined],
  ]).get(tab);
  const badged = (/** @type {string} */ name, /** @type {Operation[]} */ { length }) =>
    html`${name}${length > 0 ? html` <span class="badge">${count(length)}</span>` : ""}`;
  return html`${heading(view)}${splitHeading(view)}${warnings(profile)}${workbench({
    views: tabs(
      [
        ["flame", "Flame graph"],
        ...(hasTimeline ? [/** @type {[string, string]} */ (["timeline", "Timeline"])] : []),
        ["functions", "Functions"],
        ["packages", "Packages"],
        ["queries", badged("Queries", queries)],
        ["io", badged("Other I/O", others)],
        ...(heap ? [/** @type {[string, string]} */ (["memory", "Memory"])] : []),
      ],
      pane || timeline ? tab : "flame",
    ),
    metrics: html`${boot.profile || !profile.knowsFiles ? "" : appSwitch()}${timeline ? "" : metricChoices(profile.metrics, view.metric)}`,
    pane: timeline?.pane ?? pane?.(view) ?? flamePane({ ...view, functions, estimated: tree.estimated }),
    panel:
      (chosen !== null && functionPanel(view, chosen)) ||
      (operation && operationPanel(view, operation)) ||
      ((fn || op) && missingPanel()) ||
      timeline?.panel ||
      overviewPanel(view),
  })}${findings(profile)}`;
}

/** @param {ProfileDocument} profile */
function findings({ findings, functions }) {
  if (findings.length === 0) return "";
  const place = (/** @type {Finding} */ { place, function: id }) =>
    place &&
    html`<p>
      At ${id === null ? place.text : html`<a href=${functionAddress(functions, id)}>${place.text}</a>`}
    </p>`;
  return html`<section class="card findings" aria-label="Findings">
    <header><h2>Findings</h2></header>
    <ol>
      ${findings.map(
        (finding) =>
          html`<li>
            <h3>
              ${finding.title} <span class="quiet">could save ${amount("wall", finding.saving_ns)}</span>
            </h3>
            <p>${finding.evidence}</p>
            ${finding.subject ? html`<p class="sql">${finding.subject}</p>` : ""} ${place(finding)}
            <p class="quiet">${finding.remedy}</p>
          </li>`,
      )}
    </ol>
  </section>`;
}

/** The tree changes with it, and so the zoom cannot stay. */
function appSwitch() {
  const isOn = Boolean(params().app);
  return html`<nav class="choices scope" aria-label="Frames">
    <a href=${amended({ app: null, zoom: null, bar: null })} aria-current=${!isOn}>All code</a>
    <a
      href=${amended({ app: "true", zoom: null, bar: null })}
      aria-current=${isOn}
      title="Fold each run of framework frames into one"
      >Only my code</a
    >
  </nav>`;
}

/** @param {View} view */
function heading({ profile, mean }) {
  const { source, facts, metrics, total } = profile;
  const details = [extent(source), facts.host, facts.phpVersion && `PHP ${facts.phpVersion}`].filter(Boolean);
  return html`<header class="heading">
    <div class="title">
      <h1>${title(profile)} ${statusBadge(facts)}</h1>
      <p class="details">
        ${details.map((detail) => html`<span>${detail}</span>`)}
        ${source.runs > 1 ? html`<span class="tag mark">mean per run</span>` : ""}${tags(facts)}
      </p>
    </div>
    <dl>
      ${facts.wall === null ? "" : figure(METRIC_NAMES.wall, mean(facts.wall, "wall"))}
      ${facts.afterResponse === null ? "" : figure("Until the response", mean(facts.duration, "wall"))}
      ${facts.cpu === null ? "" : figure(METRIC_NAMES.cpu, mean(facts.cpu, "cpu"))}
      ${metrics.includes("memory") ? figure(METRIC_NAMES.memory, mean(total.memory, "memory")) : ""}
      ${facts.peak === null ? "" : figure("Peak memory", peakMemory(facts, source.runs))}
      ${facts.calls === null ? "" : figure(METRIC_NAMES.calls, mean(facts.calls, "calls"))}
      ${facts.queries ? figure("Queries", mean(facts.queries, "calls")) : ""}
    </dl>
    ${boot.profile ? "" : actions(profile)}
  </header>`;
}

/** @param {ProfileDocument} profile */
function warnings({ facts, flaws, source, notices }) {
  const which = source.processes > 1 ? "A" : "The";
  const other = facts.mode === "sampled" ? "hierarchical" : "sampled";
  return [
    source.otherMode > 0
      ? notice(
          html`These are the ${facts.mode} runs. The two modes do not mix, so the
            <a href=${amended({ mode: other })}>${counted(source.otherMode, `${other} run`)}</a>
            ${source.otherMode === 1 ? "is" : "are"} left out.`,
        )
      : "",
    facts.earlyEnd ? notice(`${which} run ${facts.earlyEnd}.`) : "",
    notices.map(notice),
    flaws.length > 0 ? notice(`Some figures cannot be right: ${flaws.join("; ")}.`) : "",
  ];
}

/** @param {ProfileDocument} profile */
function actions({ source, facts, hasTimeline }) {
  const these = queryString(selection());
  const peers = queryString({
    route: source.route,
    kind: "typical",
    band: "middle",
    mode: facts.mode,
    except: source.id,
  });
  return html`<div class="actions">
    ${
      source.id && source.hasPeers
        ? html`<a
            class="button"
            title="How this run differs from the typical runs of ${source.route}"
            href=${link("compare", { before: peers, after: these })}
            >Compare with its route</a
          >`
        : ""
    }
    <a class="button" href=${link("runs", { baseline: these, route: source.hasPeers ? source.route : null })}
      >Use as baseline</a
    >
    ${exportMenu("export", scope(), hasTimeline)}
  </div>`;
}
