// What is raised, and since when.

/** @import {Alarm, Pipeline, Snapshot} from "./types.js" */
import { badge, byId, el, show } from "./dom.js";
import { clock, count, visible } from "./format.js";
import { link, naming } from "./place.js";

/**
 * @param {Pipeline} pipeline
 * @param {Alarm} alarm
 */
function rows(pipeline, { name, severity, raised, listed }) {
  const tone = severity === "critical" ? "bad" : "warn";
  return [
    ...listed.map((r) => el("div", { class: "alarm", "data-key": JSON.stringify([pipeline.name, name, r.key]) },
      el("div", "title",
        el("span", {}, badge(`${name} · ${severity}`, tone), " ", el("a", { href: link(naming({ name: r.key })) }, visible(r.key || pipeline.name))),
        el("span", "caption", `since ${clock(Date.parse(r.since), true)}`)),
      el("p", {}, visible(r.message)))),
    raised > listed.length && el("p", "dim", `${name} is raised for ${count(raised - listed.length)} more.`),
  ];
}

/** @param {Snapshot} s */
export function showAlarms(s) {
  const all = s.pipelines.flatMap((pipeline) => (pipeline.alarms ?? []).map((alarm) => ({ pipeline, alarm })));
  const raised = all.filter(({ alarm }) => alarm.raised > 0).sort((a, b) => a.alarm.raised - b.alarm.raised); // a storm hides no other
  byId("alarm-section").hidden = all.length === 0;
  show("alarms", raised.length === 0 && el("p", "dim", "No alarm is raised."), ...raised.flatMap(({ pipeline, alarm }) => rows(pipeline, alarm)));
}
