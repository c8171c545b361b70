// The list of devices, and the view of one.

/** @import {Device, DeviceDetail, DeviceList, DeviceReport} from "./types.js" */
/** @import {Place} from "./place.js" */
import { timeline } from "./charts.js";
import { badge, byId, el, facts, live, show } from "./dom.js";
import { ago, clock, count, counted, span, visible } from "./format.js";
import { here, link, naming } from "./place.js";
import { refusal } from "./records.js";

const longestName = 120;

/**
 * A name wraps, and a very long one loses its middle: names often differ only at the end.
 * @param {string} name
 */
function title(name) {
  if (name === "") return el("i", {}, "(blank)");
  const letters = [...(name === name.trim() ? name : `"${name}"`)];
  if (letters.length > longestName) letters.splice(longestName / 2, letters.length - longestName, "…");
  return el("bdi", {}, visible(letters.join("")));
}

/** @param {Device} d */
const states = (d) => (d.states.length ? d.states.map((state) => badge(state, state === "silent" ? "bad" : "warn")) : [badge("ok", "good")]);

/** @param {Device} d */
function offset({ has_clock, time_fault, clock_put_back, clock_offset_seconds: seconds }) {
  if (clock_put_back) return "put back";
  if (!has_clock || time_fault) return "–";
  return Math.abs(seconds) < 1 ? "0s" : (seconds < 0 ? "−" : "+") + span(Math.abs(seconds));
}

/**
 * It is the same in each pipeline that hears a device. One with no labels is its pipeline's only device.
 * @param {Place} device
 */
const identity = ({ id, pipeline }) => id || pipeline || "";

/**
 * @param {Device} d
 * @param {boolean} isChosen
 */
function row(d, isChosen) {
  return el("a", { class: "row", href: link(naming(d)), "data-key": identity(d), "aria-current": String(isChosen) },
    el("span", "name", title(d.name), " ", el("span", "caption", (d.pipelines ?? []).join(", "))),
    el("span", "states", ...states(d)),
    el("span", "number", live(ago(d.silent_seconds))),
    el("span", "number wide", offset(d)),
    el("span", "number wide", count(d.readings)));
}

/** @param {DeviceList} list */
function whyNone(list) {
  if (list.refusals.length) return "No reading has been counted from a device with that in its name.";
  return list.total || here().q ? "No device has that in its name, and no refusal mentions it." : "No device has been heard yet.";
}

/**
 * @param {DeviceList} list
 * @param {Place} chosen the device on view
 * @param {string} now
 */
export function showDevices(list, chosen, now) {
  show("device-counts", `${count(list.total)} · ${count(list.silent)} silent · ${count(list.late)} late · ${count(list.skewed)} skewed`,
    list.untimed > 0 && ` · ${count(list.untimed)} untimed`);
  show("devices", ...list.devices.map((d) => row(d, identity(d) === identity(chosen))));
  show("found", list.found ? `${count(list.devices.length)} of ${counted(list.found, "device")}` : whyNone(list));
  show("found-refusals", list.refusals.length > 0 && el("p", "caption", "Refusals that mention it"), ...list.refusals.map((r) => refusal(now, r)));
}

/** @param {DeviceDetail[]} devices the one on view first */
function pipelineTabs(devices) {
  const same = devices.filter((d) => d.name === devices[0].name).sort((a, b) => a.pipeline.localeCompare(b.pipeline));
  return same.length > 1 && el("nav", { class: "tabs", "aria-label": "Pipeline" }, ...same.map((d) =>
    el("a", { href: link(naming(d)), "aria-current": String(d === devices[0]) }, d.pipeline, d.states.length > 0 && ` (${d.states.join(", ")})`)));
}

/**
 * @param {DeviceDetail} d
 * @param {string} now
 */
function figures(d, now) {
  const today = `${clock(Date.parse(now), true).slice(0, 10)} `;
  return facts({
    "Last heard": live(ago(d.silent_seconds)),
    "Clock offset": offset(d),
    "Watermark, UTC": d.watermark ? clock(Date.parse(d.watermark), true).replace(today, "") : "–",
    Readings: count(d.readings),
    Stragglers: count(d.stragglers),
    Backlog: count(d.backlog),
    Duplicates: count(d.duplicates),
    "Too late": count(d.too_late),
    ...(d.counter_resets + d.counter_dips + d.counter_spikes > 0
      && { "Counter resets": count(d.counter_resets), "Counter dips": count(d.counter_dips), "Counter spikes": count(d.counter_spikes) }),
  });
}

/** @param {string[]} sentences */
const advice = (sentences) => el("ul", "notes", ...sentences.map((text) => el("li", "warn", visible(text))));

/**
 * @param {DeviceReport | undefined} report
 * @param {string} now
 */
export function showDevice(report, now) {
  const d = report?.devices[0];
  const refusals = report?.refusals.length ? [el("p", "caption part", "Last refusal"), refusal(now, report.refusals[0])] : [];
  byId("results").hidden = !d;
  if (!d) {
    const waiting = here().name === undefined ? "Choose a device to see its results and windows." : "Loading…";
    show("device-head", report ? el("p", "dim", "No pipeline has a reading from ", title(report.name), ".") : el("p", "dim", waiting));
    show("device-rest", ...(refusals.length ? refusals : [advice(report?.advice ?? [])]));
    return;
  }
  show("device-head",
    el("div", "title", el("h3", {}, title(d.name), " ", el("code", "dim", d.pipeline)), el("span", {}, ...states(d))),
    pipelineTabs(report.devices),
    advice(d.advice),
    figures(d, now));
  show("device-rest",
    el("p", "caption", d.more_open_windows ? `The first ${d.open_windows.length} open windows` : "Open windows"),
    d.open_windows.length ? timeline(d.open_windows, d.watermark, byId("device-rest").clientWidth) : el("p", "dim", "None."),
    ...refusals);
}
