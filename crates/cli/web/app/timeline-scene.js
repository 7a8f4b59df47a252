// Lays out a stretch of the timeline, and draws what lies around its bars.

import { ROW_PIXELS } from "app/bar-chart.js";
import { amount, count } from "app/format.js";

/** @typedef {{ track: number, index: number }} Bar */
/** @typedef {[from: number, to: number]} Stretch */
/** @typedef {import("app/bar-chart.js").Box<Bar>} Box */

const RULER_PIXELS = 22;
const MEMORY_PIXELS = 52;
const TITLE_PIXELS = 26;
const MAX_ROWS = 2000;
const TICK_PIXELS = 110;
const LABEL_PIXELS = 28;

/** Where each track starts, and how many of its rows there is room for. @param {Timeline} timeline */
export function stack({ tracks, memory }) {
  let [height, room] = [RULER_PIXELS + (memory.length > 0 ? MEMORY_PIXELS : 0), MAX_ROWS];
  const places = tracks.map(({ row }) => {
    const needed = row.reduce((most, one) => Math.max(most, one + 1), 0);
    const [rows, top] = [Math.min(needed, room), height + TITLE_PIXELS];
    if (rows > 0) [height, room] = [top + rows * ROW_PIXELS, room - rows];
    return { top, rows, isCut: rows < needed };
  });
  return { places, height: height + ROW_PIXELS };
}

/** `300× GET price:{id}` for calls that were merged. @param {Timeline} timeline @param {Bar} bar */
export function nameOf({ tracks, labels }, { track, index }) {
  const [{ text }, times] = [labels[tracks[track].label[index]], tracks[track].count[index]];
  return times === 1 ? text : times === 0 ? `more of ${text}` : `${count(times)}× ${text}`;
}

/**
 * Of the bars that share a pixel only one is drawn, and a match goes first.
 * @param {Timeline} timeline @param {ReturnType<typeof stack>["places"]} places @param {Stretch} stretch
 * @param {number} pixels
 * @param {{ styles: string[], matches: boolean[] | null, chosen: Bar | null, shorten: (name: string, pixels: number) => string }} look
 */
export function boxesOf(timeline, places, [from, to], pixels, { styles, matches, chosen, shorten }) {
  const scale = pixels / (to - from);
  /** @type {Box[]} */
  const boxes = [];
  timeline.tracks.forEach(({ start, length, row, label, count: times }, track) => {
    const { top, rows } = places[track];
    const [taken, takenByMatches] = [new Float64Array(rows).fill(-1), new Float64Array(rows).fill(-1)];
    for (let index = 0; index < start.length && start[index] <= to; index++) {
      const end = start[index] + length[index];
      if (end < from || row[index] >= rows) continue;
      const [x, right] = [Math.max(0, (start[index] - from) * scale), Math.min(pixels, (end - from) * scale)];
      const isMatch = matches?.[label[index]] ?? false;
      const isChosen = chosen?.track === track && chosen.index === index;
      if (right < (isMatch ? takenByMatches : taken)[row[index]] + 1 && !isChosen) continue;
      const [width, data] = [Math.max(2, right - x), { track, index }];
      taken[row[index]] = x + width;
      if (isMatch) takenByMatches[row[index]] = x + width;
      boxes.push({
        x: Math.min(x, pixels - width),
        y: top + row[index] * ROW_PIXELS,
        width,
        label: width < LABEL_PIXELS ? "" : shorten(nameOf(timeline, data), width),
        style: isMatch ? "match" : styles[label[index]],
        isFaint: matches !== null && !isMatch,
        isStriped: times[index] > 1,
        isChosen,
        data,
      });
    }
  });
  return boxes;
}

/** @param {import("app/bar-chart.js").Brush} brush @param {Timeline} timeline
 * @param {ReturnType<typeof stack>["places"]} places @param {Stretch} stretch @param {number} pixels */
export function decorate(brush, timeline, places, [from, to], pixels) {
  const { canvas, colour, top, bottom } = brush;
  const xOf = (/** @type {number} */ time) => ((time - from) * pixels) / (to - from);
  paintMemory(brush, timeline, xOf);
  timeline.tracks.forEach(({ title }, track) => {
    const y = places[track].top - TITLE_PIXELS + 5;
    if (places[track].rows === 0 || y > bottom || y + TITLE_PIXELS < top) return;
    canvas.fillStyle = colour("rule");
    canvas.fillRect(0, y, pixels, 1);
    canvas.fillStyle = colour("faint-ink");
    canvas.fillText(title, 0, y + 12);
  });

  canvas.fillStyle = colour("paper");
  canvas.fillRect(0, top, pixels, RULER_PIXELS - 2);
  const rough = ((to - from) * TICK_PIXELS) / pixels;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [unit, name] = /** @type {[number, string]} */ (
    to >= 1e9 ? [1e9, "s"] : to >= 1e6 ? [1e6, "ms"] : [1e3, "µs"]
  );
  // Neighbouring ticks must differ, however far in the view is.
  const decimals = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
  for (let tick = Math.ceil(from / step) * step; tick < to; tick += step) {
    canvas.fillStyle = colour("rule");
    canvas.fillRect(xOf(tick), top, 1, RULER_PIXELS - 2);
    canvas.fillStyle = colour("faint-ink");
    canvas.fillText(`${(tick / unit).toFixed(decimals)} ${name}`, xOf(tick) + 4, top + 10);
  }

  if (timeline.response === null) return;
  const [x, text] = [xOf(timeline.response), "Response sent"];
  const width = canvas.measureText(text).width + 10;
  const left = x + width > pixels && x <= pixels ? x - width : x;
  canvas.fillStyle = colour("mark");
  canvas.fillRect(x - 1, top, 2, bottom - top);
  canvas.fillRect(left, top + 1, width, 17);
  canvas.fillStyle = colour("paper");
  canvas.fillText(text, left + 5, top + 10);
}

/** @param {import("app/bar-chart.js").Brush} brush @param {Timeline} timeline @param {(time: number) => number} xOf */
function paintMemory({ canvas, colour }, { memory, length }, xOf) {
  if (memory.length === 0) return;
  const most = Math.max(1, ...memory.map(([, bytes]) => bytes));
  const [floor, height] = [RULER_PIXELS + MEMORY_PIXELS, MEMORY_PIXELS - 18];
  // Far zoomed in, a canvas no longer draws to such coordinates.
  const x = (/** @type {number} */ time) => Math.max(-1e6, Math.min(1e6, xOf(time)));
  canvas.beginPath();
  canvas.moveTo(x(memory[0][0]), floor);
  memory.forEach(([time, bytes], index) => {
    for (const at of [time, memory[index + 1]?.[0] ?? length])
      canvas.lineTo(x(at), floor - (bytes / most) * height);
  });
  canvas.lineTo(x(length), floor);
  canvas.fillStyle = colour("hue-0");
  canvas.fill();
  canvas.fillStyle = colour("faint-ink");
  canvas.fillText(`memory_get_usage(), up to ${amount("memory", most)}`, 0, RULER_PIXELS + 9);
}
