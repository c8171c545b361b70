// The broker, the pipelines and the upstreams, each with its rate and its line of the ledger.

/** @import {Fault, Pipeline, Snapshot, Upstream} from "./types.js" */
import { sparkline } from "./charts.js";
import { badge, el, live, show } from "./dom.js";
import { count, counted, rate, since, span, visible } from "./format.js";

const slots = 40;
// Light traffic is committed about once a second, so a rate over one poll would jump about.
const smoothing = 5;

/** @type {Map<string, {time: number, total: number}[]>} */
const history = new Map();

/**
 * @param {Snapshot} s
 * @param {string} name which counter
 * @param {number} total
 * @param {string} unit
 */
function meter(s, name, total, unit) {
  const time = s.uptime_seconds;
  let past = history.get(name) ?? [];
  if (past.some((sample) => sample.time >= time || sample.total > total)) past = []; // the agent restarted
  past = [...past.slice(-slots - smoothing), { time, total }];
  history.set(name, past);
  const rates = past.slice(1).map((sample, i) => {
    const before = past[Math.max(0, i + 1 - smoothing)];
    return (sample.total - before.total) / (sample.time - before.time);
  }).slice(-slots);
  return el("div", "rate",
    el("span", "dim", live(el("b", "value", rates.length ? rate(rates[rates.length - 1]) : "–"), ` ${unit}/s`)),
    sparkline(rates, slots));
}

/** @param {[number, string, string?][]} entries a count, its name, and its tone when it is not zero */
function ledger(...entries) {
  return el("p", "ledger", ...entries.map(([n, name, tone]) =>
    el("span", n === 0 ? "dim" : tone ? `${tone} toned` : "", el("b", {}, count(n)), ` ${name}`)));
}

/** @param {Fault} fault */
const failure = (fault) => fault.error && el("p", "bad toned error", visible(fault.error));

/**
 * @param {Snapshot} s
 * @param {string} part
 * @param {string} [name]
 */
const findingIn = (s, part, name) => s.findings.find((f) => f.part === part && f.name === name);

/** @param {Snapshot} s */
function brokerBadge(s) {
  if (!s.broker.connected) return badge("not connected", "bad");
  if (findingIn(s, "broker")) return badge("failing", "bad");
  return s.broker.error ? badge("retrying", "warn") : badge("connected", "good");
}

/** @type {Record<string, string>} by an upstream's state */
const tones = { ok: "good", untried: "", retrying: "warn", failing: "bad" };

/** @param {Snapshot} s */
function broker(s) {
  const { broker: b, messages: m } = s;
  return el("div", "card",
    el("div", "title", el("code", {}, b.address), brokerBadge(s)),
    meter(s, "messages", m.received, "messages"),
    ledger([m.decoded, "decoded"], [m.ignored, "ignored"], [m.refused, "refused", "warn"]),
    el("p", "caption", live(b.last_message ? `last message ${since(s.time, b.last_message)}` : "no message yet")),
    failure(b));
}

/**
 * @param {Snapshot} s
 * @param {Pipeline} p
 */
function pipeline(s, p) {
  const r = p.readings;
  const fired = Object.values(p.firings).reduce((a, b) => a + b, 0);
  /** @type {[number, string, string?][]} */
  const uncounted = [[r.filtered, "filtered"], [r.duplicates, "duplicates"], [r.too_late, "too late", "warn"], [r.refused, "refused", "warn"]];
  return el("div", p.from ? "card fed" : "card",
    el("div", "title", el("h3", {}, p.name, " ", el("code", "dim", p.from ? `from ${p.from}` : p.topics.join(", "))), badge(p.window, "")),
    p.from ? meter(s, `results ${p.name}`, fired, "results") : meter(s, `readings ${p.name}`, r.received, "readings"),
    ledger([r.counted, "counted"], ...uncounted.filter(([n]) => n > 0)),
    el("p", "caption", `${counted(p.keys, "key")} · ${counted(p.open_windows, "open window")} · ${counted(fired, "result")}`,
      p.upstreams.length > 0 && ` → ${p.upstreams.join(", ")}`),
    failure({ error: findingIn(s, "pipeline", p.name)?.cause }));
}

/**
 * @param {Snapshot} s
 * @param {Upstream} u
 */
function upstream(s, u) {
  const r = u.results;
  return el("div", "card",
    el("div", "title", el("h3", {}, u.name, " ", el("code", "dim", u.address || u.type)), badge(u.state, tones[u.state])),
    meter(s, `delivered ${u.name}`, r.delivered, "results"),
    ledger([r.delivered, "delivered"], [r.waiting, "waiting", u.error && "warn"], [r.set_aside, "set aside", "warn"], [r.dropped, "dropped", "bad"]),
    el("p", "caption", live(u.last_delivery ? `last delivery ${since(s.time, u.last_delivery)}` : "no delivery yet",
      u.kept > 0 && ` · ${count(u.kept)} kept back`,
      u.oldest_waiting_seconds >= 1 && ` · oldest has waited ${span(u.oldest_waiting_seconds)}`)),
    failure({ error: findingIn(s, "upstream", u.name)?.cause ?? u.error }));
}

/** @param {Snapshot} s */
export function showFlow(s) {
  show("broker", broker(s));
  show("pipelines", ...s.pipelines.map((p) => pipeline(s, p)));
  show("upstreams", ...s.upstreams.map((u) => upstream(s, u)));
}
