// Numbers and times as people read them. The units are those of the command line.

/** @type {ByMetric<string>} */
export const METRIC_NAMES = {
  wall: "Wall time",
  cpu: "CPU time",
  memory: "Net memory",
  peak: "Peak growth",
  calls: "Calls",
  allocated: "Allocated memory",
  live: "Live memory",
  peak_live: "Live memory at the peak",
};

/** @param {Metric} metric */
export function metricInText(metric) {
  return METRIC_NAMES[metric].replace(/^[A-Z][a-z]/, (start) => start.toLowerCase());
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0, signDisplay: "negative" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** A half rounds away from zero. @param {number} value @param {number} decimals */
function fixed(value, decimals) {
  const scale = 10 ** decimals;
  return ((Math.sign(value) * Math.round(Math.abs(value) * scale)) / scale).toFixed(decimals);
}

/** A small mean keeps one decimal. @param {number} value */
export function count(value) {
  return Math.abs(value) < 100 && !Number.isInteger(value) ? fixed(value, 1) : WHOLE.format(value);
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Three digits, in the unit that needs no more.
 * @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const size = Math.abs(value);
  const number = unit === 0 || size >= 99.95 ? WHOLE.format(value) : fixed(value, size < 9.995 ? 2 : 1);
  return `${number} ${units[unit]}`;
}

/** @param {Metric} metric @param {number | null | undefined} value */
export function amount(metric, value) {
  if (typeof value !== "number") return "–";
  if (metric === "calls") return count(value);
  if (metric === "wall" || metric === "cpu") return scaled(value, 1000, ["ns", "µs", "ms", "s"]);
  return scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {Facts} facts @param {number} runs */
export function peakMemory({ peak, peakIsLowerBound }, runs = 1) {
  return `${peakIsLowerBound ? "at least " : ""}${amount("peak", peak === null ? null : peak / runs)}`;
}

/** @param {Metric} metric @param {number} change */
export function signed(metric, change) {
  return `${change > 0 ? "+" : ""}${amount(metric, change)}`;
}

/** @param {number} share */
export function percent(share) {
  return share >= 0.9995 ? `${WHOLE.format(share * 100)}%` : `${fixed(share * 100, 1)}%`;
}

/** Empty where there is nothing to relate the change to.
 * @param {{ before: number, after: number }} change */
export function relative({ before, after }) {
  if (before <= 0 || after < 0 || before === after) return "";
  return `${after > before ? "+" : "-"}${percent(Math.abs(after - before) / before)}`;
}

/** Today's times have no date. @param {number} milliseconds */
export function moment(milliseconds) {
  const [date, now] = [new Date(milliseconds), new Date()];
  if (milliseconds === 0 || Number.isNaN(date.getTime())) return "–";
  if (date.toDateString() === now.toDateString()) return CLOCK.format(date);
  return `${(date.getFullYear() === now.getFullYear() ? DAY : DATE).format(date)}, ${CLOCK.format(date)}`;
}

/** @param {number} first @param {number} last */
export function period(first, last) {
  const [start, end] = [moment(first), moment(last)];
  return start === end ? start : `${start} – ${end}`;
}
