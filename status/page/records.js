// What was refused, and what is on disk.

/** @import {Refusal, Snapshot} from "./types.js" */
import { el, facts, live, show } from "./dom.js";
import { count, counted, since, size, span, visible } from "./format.js";

/**
 * @param {string} now
 * @param {Refusal} r
 */
export function refusal(now, r) {
  return el("div", "refusal",
    el("div", "title", el("code", {}, visible(r.topic)), el("span", "caption", r.pipeline, live(` · ${since(now, r.time)}`))),
    el("p", "warn toned", visible(r.reason)),
    r.payload && el("code", "payload", visible(r.payload)));
}

/** @param {Snapshot} s */
export function showRefusals(s) {
  const skips = s.pipelines.flatMap((p) => p.skipped_fields.map((skip) =>
    el("p", {}, el("code", {}, visible(skip.name)), ` in ${p.name}, ${counted(skip.count, "time")}: ${visible(skip.reason)}`)));
  show("refusals",
    s.refusals.length === 0 && el("p", "dim", "Nothing has been refused."),
    el("div", "scroll stack", ...s.refusals.map((r) => refusal(s.time, r))),
    s.unmatched_topics.length > 0 && el("p", "caption part", "Topics that no pipeline matches"),
    ...s.unmatched_topics.map((topic) => el("p", {}, el("code", {}, visible(topic)))),
    skips.length > 0 && el("p", "caption part", "Fields left out"),
    ...skips);
}

/** @param {Snapshot} s */
export function showDisk({ disk, outbox, time }) {
  const { commits, recent_checkpoints: recent } = disk;
  show("disk",
    el("div", "title", el("span", "caption", "Outbox"), el("span", {}, `${size(outbox.bytes)} of ${size(outbox.max_bytes)}`)),
    el("meter", { value: outbox.bytes, max: outbox.max_bytes, high: 0.8 * outbox.max_bytes, optimum: 0, "aria-label": "Outbox" }),
    facts({
      Written: size(disk.written_bytes),
      Journal: size(disk.journal_bytes),
      Database: size(disk.database_bytes),
      Commits: count(commits.count),
      "Mean commit": commits.count ? span(commits.seconds / commits.count) : "–",
      Checkpoints: count(disk.checkpoints.count),
    }),
    recent.length > 0 && el("table", "part",
      el("thead", {}, el("tr", {}, el("th", {}, "Checkpoint"), el("th", "number", "Took"), el("th", "number", "Size"))),
      el("tbody", {}, ...recent.map((c) =>
        el("tr", {}, el("td", {}, live(since(time, c.time))), el("td", "number", span(c.seconds)), el("td", "number", size(c.bytes)))))));
}
