// Durations over time: the <trend-plot> element, drawn by uPlot, and a sparkline for table rows.

import { html, render, svg } from "lit-html";
import { amended, go } from "app/address.js";
import { amount, counted, period } from "app/format.js";
import { FRESH_LIST } from "app/widgets.js";

const HEIGHT = 150;
// A canvas cannot follow the theme, so these suit both.
const COLOURS = { median: "#4c84f0", p95: "#e8833a", bars: "#8b93a124", grid: "#8b93a124", text: "#7d8594" };

class TrendPlot extends HTMLElement {
  /** @type {Trend | undefined} */
  #trend;
  /** @type {import("uplot") | undefined} */
  #plot;
  #readout = Object.assign(document.createElement("p"), { className: "readout" });
  #resizes = new ResizeObserver(() => this.#plot?.setSize({ width: this.clientWidth, height: HEIGHT }));

  connectedCallback() {
    this.append(this.#readout);
    this.#plot = new uPlot(this.#options(), this.#data(), this);
    this.#resizes.observe(this);
    this.#read(null);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#plot?.destroy();
  }

  /** @param {Trend} trend */
  set trend(trend) {
    if (trend === this.#trend) return;
    this.#trend = trend;
    this.#plot?.setData(this.#data());
  }

  /** @returns {import("uplot").AlignedData} */
  #data() {
    const { start = 0, step = 0, spreads = [] } = this.#trend ?? {};
    return [
      spreads.map((_, index) => start + (index + 0.5) * step),
      spreads.map((spread) => spread.count),
      spreads.map((spread) => spread.p95),
      spreads.map((spread) => spread.median),
    ];
  }

  /** @param {number | null | undefined} index the step under the mouse */
  #read(index) {
    const { start = 0, step = 0, spreads = [] } = this.#trend ?? {};
    const spread = spreads[index ?? -1];
    const from = start + (index ?? 0) * step;
    render(
      spread
        ? `${period(from, from + step)}: ${counted(spread.count, "run")}, median ${amount("wall", spread.median)}, 95th ${amount("wall", spread.p95)}`
        : "Drag to pick a period",
      this.#readout,
    );
  }

  /** @returns {import("uplot").Options} */
  #options() {
    const axis = {
      stroke: COLOURS.text,
      font: `11px ${getComputedStyle(this).fontFamily}`,
      ticks: { show: false },
    };
    const line = (/** @type {string} */ stroke) => ({
      stroke,
      width: 1.5,
      spanGaps: true,
      points: { size: 4, fill: stroke, space: 20 },
    });
    const bars = uPlot.paths.bars?.({ size: [0.8, 40] });
    /** @type {import("uplot").Range.Function} */
    const wholeSteps = (_, first, last) => [
      first - (this.#trend?.step ?? 0) / 2,
      last + (this.#trend?.step ?? 0) / 2,
    ];
    const pick = (/** @type {import("uplot")} */ plot) => {
      const { left, width } = plot.select;
      const { start = 0, step = 1 } = this.#trend ?? {};
      // A point stands in the middle of its step, and its runs anywhere in that.
      const [first, last] = [left, left + width].map((x) => (plot.posToVal(x, "x") - start) / step - 0.5);
      const steps =
        Math.ceil(first) <= last
          ? [Math.ceil(first), Math.floor(last)]
          : [Math.round(first), Math.round(last)];
      const [from, to] = [Math.max(0, start + steps[0] * step), start + (steps[1] + 1) * step - 1];
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      if (width > 3) go(amended({ from, to, minutes: null, ...FRESH_LIST }));
    };
    return {
      width: this.clientWidth,
      height: HEIGHT,
      ms: 1,
      padding: [8, 8, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false } },
      scales: {
        x: { range: wholeSteps },
        y: { range: (_, __, most) => [0, (most || 1) * 1.05] },
        runs: { range: (_, __, most) => [0, (most || 1) * 2.5] },
      },
      axes: [
        { ...axis, size: 24, space: 110, grid: { show: false }, values: timeLabels },
        {
          ...axis,
          size: 62,
          grid: { stroke: COLOURS.grid, width: 1 },
          values: (_, ticks) => ticks.map((tick) => (tick ? amount("wall", tick) : "0")),
        },
      ],
      series: [
        {},
        { scale: "runs", fill: COLOURS.bars, width: 0, paths: bars, points: { show: false } },
        line(COLOURS.p95),
        line(COLOURS.median),
      ],
      hooks: { setSelect: [pick], setCursor: [(plot) => this.#read(plot.cursor.idx)] },
    };
  }
}

/** @type {import("uplot").Axis.DynamicValues} */
function timeLabels(_plot, ticks, _axis, _space, step) {
  const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = { hourCycle: "h23" };
  if (step >= 3 * hour) Object.assign(parts, { month: "short", day: "numeric" });
  if (step >= 28 * day) parts.year = "numeric";
  if (step < day) Object.assign(parts, { hour: "2-digit", minute: "2-digit" });
  if (step < minute) parts.second = "2-digit";
  if (step < 1000) parts.fractionalSecondDigits = 3;
  return ticks.map((tick) => new Date(tick).toLocaleString(undefined, parts));
}

customElements.define("trend-plot", TrendPlot);

/** @param {Trend} trend */
export function sparkline({ spreads }) {
  const most = Math.max(1, ...spreads.map((spread) => spread.p95 ?? 0));
  const line = (/** @type {"median" | "p95"} */ key) => {
    const points = spreads.flatMap(({ [key]: value }, index) =>
      value === null ? [] : [`${((index + 0.5) / spreads.length) * 160},${22 - (value / most) * 20}`],
    );
    // The first point comes twice, so that a single one shows as a dot.
    return svg`<polyline stroke=${COLOURS[key]} points=${[...points.slice(0, 1), ...points].join(" ")}></polyline>`;
  };
  return html`<svg class="sparkline" viewBox="0 0 160 24" aria-hidden="true">
    ${line("p95")}${line("median")}
  </svg>`;
}
