// The sparkline, and the timeline of windows.

/** @import {OpenWindow} from "./types.js" */
import { scale } from "./axes.js";
import { svg } from "./dom.js";
import { clock, counted } from "./format.js";

/** How far past the watermark, in milliseconds, no window starts unless a clock has leapt. */
const farAhead = 26 * 3600e3;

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
  const date = (/** @type {number} */ time) => clock(time, true).slice(0, 10);
  const label = (/** @type {number} */ time, /** @type {string} */ anchor, /** @type {string} */ text) => svg("text", { x: x(time), y, "text-anchor": anchor }, text);
  if (last === first) return [label(first, "middle", `${clock(first, true)} UTC`)];
  return [label(first, "start", clock(first, true)), label(last, "end", `${clock(last, date(last) !== date(first))} UTC`)];
}

/**
 * Windows that overlap go on separate rows. One with no end runs to the right edge.
 * @param {OpenWindow[]} windows oldest first
 * @param {string | undefined} watermark
 * @param {number} width
 */
export function timeline(windows, watermark, width) {
  const mark = watermark ? Date.parse(watermark) : undefined;
  const all = windows.map((w) => ({ ...w, start: Date.parse(w.start), end: w.end ? Date.parse(w.end) : Infinity }));
  // One reading from a clock that leapt would squash the rest.
  const near = all.filter(({ start }) => mark === undefined || start - mark < farAhead);
  const spans = near.length ? near : all;
  const ahead = all.slice(spans.length);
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
  return svg("svg", { id: "timeline", width, height: bottom + (ahead.length ? 34 : 18), role: "img", "aria-label": "Open windows against the watermark" },
    ...bars.map((bar) => bar.box),
    ...timeAxis(first, last, x, bottom + 14),
    ahead.length > 0 && svg("text", { x: 1, y: bottom + 30 }, `and ${counted(ahead.length, "window")} far ahead, from ${clock(ahead[0].start, true)}`),
    mark !== undefined && svg("line", { class: "watermark", x1: x(mark), x2: x(mark), y1: 14, y2: bottom + 2 }),
    mark !== undefined && svg("text", { class: "watermark-label", x: Math.min(Math.max(x(mark), 36), width - 36), y: 10, "text-anchor": "middle" }, "watermark"),
    ...bars.map((bar) => bar.label));
}
