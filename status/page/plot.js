// The plot of one field of a device's results, whose points can be read by pointer, touch and keyboard.

/** @import {Episode, Plot, Sample} from "./types.js" */
import { scale, timeTicks, valueTicks } from "./axes.js";
import { byId, el, show, svg } from "./dom.js";
import { clock, counted, number, since, visible } from "./format.js";
import { adjust, here } from "./place.js";

const [top, bottom, height] = [16, 140, 172];
/** Past this many points, only those that the line does not show get a dot. */
const mostDots = 60;
const box = byId("plot-box");

/** @type {Plot | undefined} */
let plot;
let now = "";
/** @type {string | undefined} the time of the point that is being read; otherwise it is the latest */
let cursor;
/** @type {(time: number) => number} */
let x = () => 0;

/** @param {string} time */
const stamp = (time) => `${clock(Date.parse(time), true)} UTC`;

/** @param {Sample} p */
const isPreview = (p) => p.pane === "early" || p.pane === "idle";

/** @param {Sample[]} points */
function cursorIndex(points) {
  const index = points.findIndex((p) => p.time === cursor);
  return index < 0 ? points.length - 1 : index;
}

/**
 * Splits the points where there were no results for a while, so that no line crosses a gap.
 * @param {Plot} plot
 */
function runs({ points, thinned_seconds: thinned }) {
  const pauses = points.slice(1).map((p, i) => Date.parse(p.time) - Date.parse(points[i].time));
  const usual = [...pauses].sort((a, b) => a - b)[Math.floor((pauses.length - 1) / 2)];
  const gap = Math.max(4 * usual, 3000 * thinned);
  const found = [[points[0]]];
  pauses.forEach((pause, i) => (pause > gap ? found.push([points[i + 1]]) : found[found.length - 1].push(points[i + 1])));
  return found;
}

/**
 * @param {Episode} episode
 * @param {number} first
 * @param {number} last
 */
function band({ name, severity, from, to }, first, last) {
  const left = x(Math.max(first, Date.parse(from)));
  const width = Math.max(2, x(to ? Math.min(last, Date.parse(to)) : last) - left);
  return svg("g", { class: `episode ${severity === "critical" ? "bad" : "warn"}` },
    svg("title", {}, `${visible(name)} (${visible(severity)}), from ${stamp(from)} ${to ? `to ${stamp(to)}` : "and still raised"}`),
    svg("rect", { x: left, y: top, width, height: bottom - top }),
    width > 7 * name.length && svg("text", { x: left + 2, y: top - 4 }, visible(name)));
}

/**
 * @param {Plot} plot with at least one point
 * @param {number} width
 */
function chart(plot, width) {
  const { points } = plot;
  const levels = valueTicks(points.map((p) => p.value));
  const left = 10 + 7 * Math.max(...levels.map((tick) => tick.text.length));
  const [first, last] = [Date.parse(points[0].time), Date.parse(plot.to)];
  const y = scale(levels[0].at, levels[levels.length - 1].at, bottom, top);
  x = scale(first, last, left + 4, width - 6);
  const spot = (/** @type {Sample} */ p) => ({ cx: x(Date.parse(p.time)).toFixed(1), cy: y(p.value).toFixed(1) });
  const lines = runs(plot);
  const dots = lines.flatMap((run) => run.filter((p) => points.length <= mostDots || run.length === 1 || p.pane !== "final"));
  const read = spot(points[cursorIndex(points)]);
  return svg("svg", { id: "plot", width, height, role: "img", "aria-label": `Values of ${plot.field}` },
    ...plot.episodes.filter((e) => !e.to || Date.parse(e.to) >= first).map((e) => band(e, first, last)),
    ...levels.flatMap(({ at, text }) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(at), y2: y(at) }),
      svg("text", { x: left - 6, y: y(at) + 4, "text-anchor": "end" }, text),
    ]),
    ...timeTicks(first, last, (width - left) / 80).flatMap(({ at, text, date }) => [
      svg("line", { class: "grid", x1: x(at), x2: x(at), y1: bottom, y2: bottom + 4 }),
      svg("text", { x: Math.min(x(at), width - 3 * text.length), y: bottom + 16, "text-anchor": "middle" }, text),
      date && svg("text", { x: Math.min(x(at), width - 26), y: bottom + 29, "text-anchor": "middle" }, date),
    ]),
    ...lines.map((run) => svg("polyline", { class: "trace", points: run.map(spot).map(({ cx, cy }) => `${cx},${cy}`).join(" ") })),
    ...dots.map((p) => svg("circle", { class: `point ${p.pane}`, ...spot(p), r: 2.6 })),
    cursor !== undefined && svg("line", { class: "cursor", x1: read.cx, x2: read.cx, y1: top, y2: bottom }));
}

/**
 * @param {Plot} plot
 * @param {Sample} p
 */
function reading({ episodes, points }, p) {
  const at = Date.parse(p.time);
  const raised = episodes.filter((e) => Date.parse(e.from) <= at && (!e.to || at < Date.parse(e.to)));
  const remarks = [p === points[points.length - 1] && "latest", isPreview(p) && "window still open", p.pane === "late" && "corrected",
    ...raised.map((e) => `alarm ${visible(e.name)}`)];
  return [el("b", {}, number(p.value)), ` at ${stamp(p.time)}`, ...remarks.map((remark) => remark && ` · ${remark}`)];
}

/** @param {Plot} plot */
function footnote(plot) {
  return [
    plot.ends_early && `It has no result in the last ${plot.span}. This is the ${plot.span} up to its last one`
      + (Date.parse(plot.to) < Date.parse(now) ? `, ${since(now, plot.to)}.` : "."),
    plot.first_ahead && `Results stamped ${stamp(plot.first_ahead)} or later are ahead of its clock, and are not drawn.`,
    plot.gathered && "These are the results of its key, which other devices share.",
    plot.recent_only && "These results have no history, so only the latest are kept.",
    plot.thinned_seconds > 0 && `The highest and lowest of ${counted(plot.results, "result")} are drawn.`,
  ].filter(Boolean).join(" ");
}

function draw() {
  if (!plot?.points.length) return;
  const text = reading(plot, plot.points[cursorIndex(plot.points)]);
  show("reading", ...text);
  show("plot-box", chart(plot, box.clientWidth));
  show("plot-note", footnote(plot));
  // It is read aloud only while someone is moving along the plot.
  byId("reading").ariaLive = cursor === undefined ? "off" : "polite";
}

/** @param {string} why */
export function clearPlot(why) {
  [plot, cursor] = [undefined, undefined];
  show("reading", visible(why));
  show("plot-box");
  show("plot-note");
  for (const button of byId("spans").querySelectorAll("button")) button.ariaPressed = String(button.value === (here().span ?? "hour"));
}

/**
 * @param {Plot} answer
 * @param {string} gatewayTime
 */
export function showPlot(answer, gatewayTime) {
  const menu = /** @type {HTMLSelectElement} */ (byId("field"));
  show("field", ...answer.fields.map((name) => el("option", { value: name }, visible(name))));
  if (menu.value !== answer.field) menu.value = answer.field;
  menu.hidden = answer.fields.length === 0;
  if (answer.points.length === 0) clearPlot("No result with a number is kept for it yet.");
  [plot, now] = [answer, gatewayTime];
  draw();
}

/** @param {PointerEvent} event */
function readNearest(event) {
  if (!plot?.points.length) return;
  const pointer = event.clientX - box.getBoundingClientRect().left;
  const distance = (/** @type {Sample} */ p) => Math.abs(x(Date.parse(p.time)) - pointer);
  cursor = plot.points.reduce((a, b) => (distance(b) < distance(a) ? b : a)).time;
  draw();
}

function readLatest() {
  cursor = undefined;
  draw();
}

/** @type {Record<string, number>} */
const keySteps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };

box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") readLatest();
  if (!plot?.points.length || !Object.hasOwn(keySteps, event.key) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { points } = plot;
  cursor = points[Math.min(Math.max(cursorIndex(points) + keySteps[event.key], 0), points.length - 1)].time;
  draw();
});
box.addEventListener("pointerdown", readNearest);
box.addEventListener("pointermove", readNearest);
box.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && readLatest()); // a finger must lift to let one read
box.addEventListener("blur", readLatest);
byId("field").addEventListener("change", (event) => adjust({ field: /** @type {HTMLSelectElement} */ (event.target).value }));
for (const button of byId("spans").querySelectorAll("button")) button.addEventListener("click", () => adjust({ span: button.value }));
addEventListener("resize", draw);
