// Asks the API for what the address names, and hands the answers to the views.

/** @import {DeviceList, DeviceReport, Plot, Snapshot} from "./types.js" */
/** @import {Place} from "./place.js" */
import { showAlarms } from "./alarms.js";
import { showDevice, showDevices } from "./devices.js";
import { byId, el, show } from "./dom.js";
import { showFlow } from "./flow.js";
import { span, visible } from "./format.js";
import { noteAnswer, noteDeviceAdvice, noteFailure } from "./health.js";
import { adjust, go, here, link, naming, query } from "./place.js";
import { clearPlot, showPlot } from "./plot.js";
import { poll, sparingly } from "./poll.js";
import { showDisk, showRefusals } from "./records.js";

const pageSize = 50;
const mostListed = 1000;
const search = /** @type {HTMLInputElement} */ (byId("search"));
/** On a narrow screen, a device takes the place of all else. */
const narrow = matchMedia("(max-width: 860px)");

/** @type {{snapshot?: Snapshot, list?: DeviceList, report?: DeviceReport}} */
const latest = {};
let limit = pageSize;
/** @type {Place} what a wide screen shows while the address names no device */
let firstListed = {};

const now = () => latest.snapshot?.time ?? new Date().toISOString();
const isOpen = () => here().name !== undefined;
const chosen = () => naming(isOpen() || narrow.matches ? here() : firstListed);
const devicePath = () => (chosen().name === undefined ? "" : `api/device?${query(chosen())}`);

function plotPath() {
  const device = latest.report?.devices[0];
  return device ? `api/plot?${query({ pipeline: device.pipeline, id: device.id ?? "", span: here().span, field: here().field })}` : "";
}

poll({
  path: () => "api/status", pause: () => 1000, patience: 10_000, fail: noteFailure,
  use(/** @type {Snapshot} */ s, asked) {
    latest.snapshot = s;
    noteAnswer(s, asked);
    show("about", `${s.version} · up ${span(s.uptime_seconds)}`);
    showAlarms(s);
    showFlow(s);
    showRefusals(s);
    showDisk(s);
  },
});

const askPlot = poll({
  path: plotPath, pause: sparingly(2000), patience: 40_000, fail: clearPlot,
  use: (/** @type {Plot} */ plot) => showPlot(plot, now()),
});

const askDevice = poll({
  path: devicePath, pause: sparingly(2000), patience: 40_000,
  fail: (reason) => latest.report || show("device-head", el("p", "bad toned", visible(reason))),
  use(/** @type {DeviceReport} */ report) {
    latest.report = report;
    refresh();
  },
});

const askDevices = poll({
  path: () => `api/devices?${query({ q: here().q, limit: String(limit) })}`, pause: sparingly(3000), patience: 40_000,
  fail: (reason) => show("found", visible(reason)),
  use(/** @type {DeviceList} */ list) {
    latest.list = list;
    if (firstListed.name === undefined && list.devices.length) firstListed = naming(list.devices[0]);
    noteDeviceAdvice(list.advice);
    byId("more").hidden = list.devices.length === list.found || limit === mostListed;
    refresh();
  },
});

/** What the views were last drawn for. */
const drawn = { device: "", plot: "", isOpen: false, scroll: 0 };

/** Brings the views into line with the address. Nothing of one device or field stays up under the name of another. */
function refresh() {
  if (drawn.device !== devicePath()) latest.report = undefined;
  const plot = query({ device: devicePath(), span: here().span, field: here().field });
  if (drawn.plot !== plot) clearPlot("Loading…");
  [drawn.device, drawn.plot] = [devicePath(), plot];
  showDevice(latest.report, now());
  if (latest.list) showDevices(latest.list, latest.report?.devices[0] ?? chosen(), now());
  byId("all-devices").setAttribute("href", link(naming({})));
  askDevices();
  askDevice();
  askPlot();
}

/** Brings a device that has just been opened into view, and returns to the same part of the list when it is closed. */
function scrollToSuit() {
  if (isOpen() && !drawn.isOpen) drawn.scroll = scrollY;
  document.body.classList.toggle("device-open", isOpen());
  if (narrow.matches && isOpen() !== drawn.isOpen) scrollTo(0, isOpen() ? 0 : drawn.scroll);
  else if (isOpen() && drawn.device !== devicePath()) byId("device-head").scrollIntoView({ block: "nearest" });
  drawn.isOpen = isOpen();
}

let typing = 0;
let searched = "";

function followAddress() {
  if (searched !== (here().q ?? "")) { // not while the address only trails the typing
    clearTimeout(typing);
    searched = search.value = here().q ?? "";
  }
  scrollToSuit();
  refresh();
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    const refines = searched !== "" && search.value !== ""; // so a whole search is one step of Back
    [searched, limit] = [search.value, pageSize];
    (refines ? adjust : go)({ q: searched || undefined });
  }, 200);
});
byId("more").addEventListener("click", () => {
  limit = Math.min(mostListed, limit * 4);
  askDevices();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", followAddress);
addEventListener("resize", refresh);
followAddress();
