// The sparkline, the plot of results and the timeline of windows.

/** @import {OpenWindow, Point} from "./types.js" */
import { svg } from "./dom.js";
import { clock, counted } from "./format.js";

const day = 86400e3;

/**
 * Maps low..high onto from..to, and a single value onto the middle.
 * @param {number} low
 * @param {number} high
 * @param {number} from
 * @param {number} to
 * @returns {(value: number) => number}
 */
const scale = (low, high, from, to) => (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);

/**
 * @param {number[]} values the newest last
 * @param {number} slots how many fill the width
 */
export function sparkline(values, slots) {
  const y = scale(0, Math.max(1e-9, ...values), 25, 2);
  const left = slots - values.length;
  const points = values.map((value, i) => `${left + i},${y(value).toFixed(1)}`).join(" ");
  return svg("svg", { viewBox: `0 0 ${slots - 1} 26`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("line", { class: "grid", x2: slots - 1, y1: 25.5, y2: 25.5 }),
    values.length > 1 && svg("polygon", { class: "area", points: `${left},25 ${points} ${slots - 1},25` }),
    svg("polyline", { class: "trace", points, "vector-effect": "non-scaling-stroke" }));
}

/**
 * @param {number} first
 * @param {number} last
 * @param {(time: number) => number} x
 * @param {number} y
 */
function timeAxis(first, last, x, y) {
  const label = (/** @type {number} */ time, /** @type {string} */ anchor, suffix = "") =>
    svg("text", { x: x(time), y, "text-anchor": anchor }, clock(time, last - first > day / 2) + suffix);
  return last > first ? [label(first, "start"), label(last, "end", " UTC")] : [label(first, "middle", " UTC")];
}

/**
 * @param {Point[]} points that all have the field, oldest first
 * @param {string} field
 * @param {number} width
 */
export function plot(points, field, width) {
  const values = points.map((p) => p.fields[field]);
  const times = points.map((p) => Date.parse(p.time));
  const [low, high, first, last] = [Math.min(...values), Math.max(...values), times[0], times[times.length - 1]];
  // Enough digits to tell the grid lines apart.
  const digits = high > low ? Math.ceil(Math.log10(Math.max(-low, high) / (high - low))) + 2 : 6;
  const ticks = [...new Set([low, low / 2 + high / 2, high])].map((value) => ({
    value, text: String(Number(value.toPrecision(Math.min(12, Math.max(3, digits))))),
  }));
  const left = 10 + 7 * Math.max(...ticks.map((tick) => tick.text.length));
  const x = scale(first, last, left + 4, width - 4);
  const y = scale(low, high, 122, 10);
  return svg("svg", { id: "plot", width, height: 146, role: "img", "aria-label": `Recent values of ${field}` },
    ...ticks.flatMap(({ value, text }) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, text),
    ]),
    ...timeAxis(first, last, x, 142),
    svg("polyline", { class: "trace", points: values.map((value, i) => `${x(times[i])},${y(value)}`).join(" ") }),
    ...points.map((p, i) => svg("circle", { class: `point ${p.pane}`, cx: x(times[i]), cy: y(values[i]), r: points.length > 50 ? 1.8 : 2.8 },
      svg("title", {}, `${values[i]} at ${clock(times[i], true)} UTC (${p.pane})`))));
}

/**
 * Windows that overlap go on separate rows. One with no end runs to the right edge.
 * @param {OpenWindow[]} windows oldest first
 * @param {string | undefined} watermark
 * @param {number} width
 */
export function timeline(windows, watermark, width) {
  const mark = watermark ? Date.parse(watermark) : undefined;
  const spans = windows.map((w) => ({ ...w, start: Date.parse(w.start), end: w.end ? Date.parse(w.end) : Infinity }));
  const times = [...spans.flatMap((s) => [s.start, s.end]), mark ?? Infinity].filter(Number.isFinite);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const x = scale(first, last, 1, width - 1);

  /** @type {number[]} */
  const rowEnds = [];
  const rows = spans.map(({ start, end }) => {
    const free = rowEnds.findIndex((rowEnd) => rowEnd <= start);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = end;
    return row;
  });
  const pitch = Math.min(24, 144 / rowEnds.length);
  const bottom = 20 + pitch * rowEnds.length;
  const bars = spans.map(({ start, end, readings, supplement }, i) => {
    const left = Math.min(x(start), width - 4);
    const length = Math.max(3, (end === Infinity ? width - 1 : x(end)) - left - 2);
    const top = 20 + rows[i] * pitch;
    const text = counted(readings, supplement ? "late reading" : "reading");
    const kind = supplement ? "supplement" : "";
    return {
      box: svg("rect", { class: `window ${kind}`, x: left, y: top, width: length, height: pitch * 0.84, rx: 3 },
        svg("title", {}, `${clock(start, true)} to ${end === Infinity ? "no fixed end" : clock(end, true)}: ${text}`)),
      label: pitch > 17 && length > 7 * text.length + 10 && svg("text", { class: `inside ${kind}`, x: left + 7, y: top + pitch * 0.42 + 4 }, text),
    };
  });
  return svg("svg", { id: "timeline", width, height: bottom + 18, role: "img", "aria-label": "Open windows against the watermark" },
    ...bars.map((bar) => bar.box),
    ...timeAxis(first, last, x, bottom + 14),
    mark !== undefined && svg("line", { class: "watermark", x1: x(mark), x2: x(mark), y1: 14, y2: bottom + 2 }),
    mark !== undefined && svg("text", { class: "watermark-label", x: Math.min(Math.max(x(mark), 36), width - 36), y: 10, "text-anchor": "middle" }, "watermark"),
    ...bars.map((bar) => bar.label));
}
