// Polls the API while the page is in view, and hands the answers to the views.

/** @import {DeviceList, DeviceReport, Snapshot} from "./types.js" */
import { address, showDevice, showDevices } from "./devices.js";
import { byId, el, show } from "./dom.js";
import { showFlow } from "./flow.js";
import { span, visible } from "./format.js";
import { showDisk, showRefusals } from "./records.js";

const pageSize = 50;
const mostListed = 1000;
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {{snapshot?: Snapshot, list?: DeviceList, report?: DeviceReport}} */
const latest = {};
let limit = pageSize;
let chosen = location.hash.slice(1);
let field = "";

/**
 * Asks again and again, one request at a time, and drops an answer whose question has changed.
 * @template T
 * @param {number} pause in milliseconds
 * @param {() => string} path empty when there is nothing to ask
 * @param {(answer: T) => void} use
 * @param {(reason: string) => void} fail
 * @returns {() => void} asks again at once
 */
function poll(pause, path, use, fail) {
  let timer = 0;
  let busy = false;
  async function ask() {
    clearTimeout(timer);
    if (busy || document.hidden) return;
    const asked = path();
    const began = performance.now();
    busy = true;
    try {
      if (asked) {
        // Not a relative URL: fetch refuses one when the page's own address has the token in it.
        const url = new URL(asked, location.origin + location.pathname);
        const response = await fetch(url, { signal: AbortSignal.timeout(40_000) });
        if (!response.ok) throw new Error(await response.text());
        const answer = await response.json();
        if (asked === path()) use(answer);
      }
    } catch (error) {
      fail(error instanceof Error ? error.message : String(error));
    }
    busy = false;
    // A slow answer, such as a list of very many devices, is asked for less often.
    timer = setTimeout(ask, asked === path() ? Math.min(Math.max(pause, 10 * (performance.now() - began)), 10 * pause) : 0);
  }
  document.addEventListener("visibilitychange", ask);
  ask();
  return ask;
}

/**
 * @param {string} text
 * @param {string} tone
 */
function showHealth(text, tone) {
  show("health", text);
  byId("health").className = `badge ${tone}`;
  document.title = `weir: ${text}`;
  document.body.classList.toggle("stale", text === "no answer");
}

/**
 * Much advice is folded away, or it would push the figures off the screen.
 * @param {string[]} problems
 * @param {string[]} advice
 */
function showNotes(problems, advice) {
  const notes = advice.map((text) => el("li", "warn", visible(text)));
  const folded = notes.length > 3 ? notes.splice(2) : [];
  show("first-notes", ...problems.map((text) => el("li", "bad", visible(text[0].toUpperCase() + text.slice(1)))), ...notes);
  show("folded-count", `${folded.length} more pieces of advice`);
  show("folded-notes", ...folded);
  byId("folded").hidden = folded.length === 0;
}

function drawDevice() {
  showDevice(latest.report, field, latest.snapshot?.time ?? new Date().toISOString());
}

poll(1000, () => "api/status", (/** @type {Snapshot} */ s) => {
  latest.snapshot = s;
  if (s.problems.length) showHealth("unhealthy", "bad");
  else showHealth("healthy", "good");
  show("about", `${s.version} · up ${span(s.uptime_seconds)}`);
  showNotes(s.problems, [...s.advice, ...(latest.list?.advice ?? [])]);
  showFlow(s);
  showRefusals(s);
  showDisk(s);
}, (reason) => {
  showHealth("no answer", "bad");
  showNotes([`The agent does not answer, so the figures below are old. ${reason}`], []);
});

const askDevice = poll(2000, () => chosen && `api/device?${chosen}`, (/** @type {DeviceReport} */ report) => {
  latest.report = report;
  drawDevice();
}, (reason) => show("device", el("p", "bad toned", reason)));

const askDevices = poll(3000, () => `api/devices?${new URLSearchParams({ q: search.value, limit: String(limit) })}`, (/** @type {DeviceList} */ list) => {
  latest.list = list;
  if (!chosen && list.devices.length) {
    chosen = address(list.devices[0]);
    askDevice();
  }
  showDevices(list, chosen);
  byId("more").hidden = list.devices.length === list.found || limit === mostListed;
}, (reason) => show("found", reason));

let typing = 0;
search.addEventListener("input", () => {
  limit = pageSize;
  clearTimeout(typing);
  typing = setTimeout(askDevices, 200);
});
byId("more").addEventListener("click", () => {
  limit = Math.min(mostListed, limit * 4);
  askDevices();
});
byId("device").addEventListener("change", (event) => {
  field = /** @type {HTMLSelectElement} */ (event.target).value;
  drawDevice();
});
addEventListener("hashchange", () => {
  chosen = location.hash.slice(1);
  if (latest.list) showDevices(latest.list, chosen);
  askDevice();
  byId("device-section").scrollIntoView({ behavior: "smooth", block: "nearest" });
});
addEventListener("resize", drawDevice);
drawDevice();
