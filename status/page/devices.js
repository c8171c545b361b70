// The list of devices, and the view of one.

/** @import {Device, DeviceDetail, DeviceList, DeviceRef, DeviceReport} from "./types.js" */
import { plot, timeline } from "./charts.js";
import { badge, byId, el, facts, show } from "./dom.js";
import { ago, clock, count, counted, span, visible } from "./format.js";
import { refusal } from "./records.js";

/** @param {DeviceRef} device */
export const address = ({ name, pipeline, id }) => new URLSearchParams({ name, pipeline, id: id ?? "" }).toString();

/** @param {Device} d */
const states = (d) => (d.states.length ? d.states.map((state) => badge(state, state === "silent" ? "bad" : "warn")) : [badge("ok", "good")]);

/** @param {Device} d */
function offset({ has_clock, clock_offset_seconds: seconds }) {
  if (!has_clock) return "–";
  return Math.abs(seconds) < 1 ? "0s" : (seconds < 0 ? "−" : "+") + span(Math.abs(seconds));
}

/**
 * @param {DeviceList} list
 * @param {string} chosen the address of the device on view
 */
export function showDevices(list, chosen) {
  show("device-counts", `${count(list.total)} · ${count(list.silent)} silent · ${count(list.late)} late · ${count(list.skewed)} skewed`);
  show("devices", ...list.devices.map((d) => el("tr", address(d) === chosen ? "chosen" : "",
    el("td", { title: visible(d.name) }, el("a", { href: `#${address(d)}` }, visible(d.name)), el("span", "dim", d.pipeline)),
    el("td", {}, ...states(d)),
    el("td", "number", ago(d.silent_seconds)),
    el("td", "number wide", offset(d)),
    el("td", "number wide", count(d.readings)))));
  const none = list.total ? "No device has that in its name. If it publishes, look at the refusals." : "No device has been heard yet.";
  show("found", list.found ? `${count(list.devices.length)} of ${counted(list.found, "device")}` : none);
}

/**
 * @param {DeviceDetail} d
 * @param {string} wanted the field that the user chose, if any
 * @param {number} width
 */
function results(d, wanted, width) {
  const names = [...new Set(d.recent_results.flatMap((p) => Object.keys(p.fields)))].sort();
  if (names.length === 0) return [el("p", "caption part", "Recent results"), el("p", "dim", "None yet. The next ones will appear here.")];
  const field = names.includes(wanted) ? wanted : names.find((name) => name.endsWith("mean")) ?? names[0];
  const panes = new Set(d.recent_results.map((p) => p.pane));
  return [
    el("div", "title part",
      el("span", "caption", "Recent results ",
        panes.has("late") && el("span", "legend warn", "● late"),
        (panes.has("early") || panes.has("idle")) && el("span", "legend", "○ preview")),
      el("select", { id: "field", "aria-label": "Field" },
        ...names.map((name) => el("option", name === field ? { value: name, selected: "" } : { value: name }, visible(name))))),
    plot(d.recent_results.filter((p) => Object.hasOwn(p.fields, field)), field, width),
  ];
}

/**
 * @param {DeviceReport | undefined} report
 * @param {string} field
 * @param {string} now
 */
export function showDevice(report, field, now) {
  const d = report?.devices[0];
  if (!d) {
    show("device", el("p", "dim", report ? `No pipeline has a reading from ${visible(report.name)}.` : "Choose a device to see its results and windows."));
    return;
  }
  const width = byId("device").clientWidth - 28;
  show("device",
    el("div", "title", el("h3", {}, el("bdi", {}, visible(d.name)), " ", el("code", "dim", d.pipeline)), el("span", {}, ...states(d))),
    el("ul", "notes", ...d.advice.map((text) => el("li", "warn", text))),
    facts({
      "Last heard": ago(d.silent_seconds),
      "Clock offset": offset(d),
      "Watermark, UTC": d.watermark ? clock(Date.parse(d.watermark), true).replace(`${clock(Date.parse(now), true).slice(0, 10)} `, "") : "–",
      Readings: count(d.readings),
      Stragglers: count(d.stragglers),
      Backlog: count(d.backlog),
      Duplicates: count(d.duplicates),
      "Too late": count(d.too_late),
    }),
    ...results(d, field, width),
    el("p", "caption part", d.more_open_windows ? `The first ${d.open_windows.length} open windows` : "Open windows"),
    d.open_windows.length ? timeline(d.open_windows, d.watermark, width) : el("p", "dim", "None."),
    report.refusals.length > 0 && el("p", "caption part", "Last refusal"),
    report.refusals.length > 0 && refusal(now, report.refusals[0]));
}
