// The verdict at the top of the page: the agent's own, unless its figures are old.

/** @import {Snapshot} from "./types.js" */
import { byId, el, show } from "./dom.js";
import { span, visible } from "./format.js";

/** How many milliseconds old the figures may be before the page says so. */
const freshFor = 4000;

/** @type {Snapshot | undefined} */
let snapshot;
let takenAt = Date.now();
let failure = "";
/** @type {string[]} */
let deviceAdvice = [];

/**
 * @param {Snapshot} s
 * @param {number} asked not when it came, since an answer may have waited in a stalled link
 */
export function noteAnswer(s, asked) {
  [snapshot, takenAt, failure] = [s, asked, ""];
  showHealth();
}

/** @param {string} reason */
export function noteFailure(reason) {
  failure = reason;
  showHealth();
}

/** @param {string[]} advice */
export function noteDeviceAdvice(advice) {
  deviceAdvice = advice;
  showHealth();
}

/**
 * @param {string} text
 * @param {string} tone
 */
function showVerdict(text, tone) {
  show("health", text);
  byId("health").className = `badge ${tone}`;
  // A tab that is out of view asks nothing, and so can vouch for nothing.
  const title = document.hidden ? "weir" : `weir: ${text}`;
  if (document.title !== title) document.title = title;
}

/**
 * Much advice is folded away, or it would push the figures off the screen.
 * @param {Element[]} problems
 * @param {string[]} advice
 */
function showNotes(problems, advice) {
  const notes = advice.map((text) => el("li", "warn", visible(text)));
  const folded = notes.length > 3 ? notes.splice(2) : [];
  show("first-notes", ...problems, ...notes);
  show("folded-count", `${folded.length} more pieces of advice`);
  show("folded-notes", ...folded);
  byId("folded").hidden = folded.length === 0;
}

/** @param {number} age in milliseconds */
function staleNote(age) {
  const when = age < 12 * 3600e3 ? new Date(takenAt).toLocaleTimeString() : new Date(takenAt).toLocaleString();
  return el("li", "bad",
    snapshot ? `These figures are old. The agent has not answered since ${when}, ${span(Math.max(1, age / 1000))} ago.` : "The agent has not answered yet.",
    el("p", "remedy", `Check that weir is running, and the link to the gateway. ${visible(failure)}`));
}

function showHealth() {
  const age = Date.now() - takenAt;
  const isStale = failure !== "" || age > freshFor;
  document.body.classList.toggle("stale", isStale);
  if (isStale) {
    showVerdict("no answer", "bad");
    showNotes([staleNote(age)], []);
  } else if (snapshot) {
    const { problems, findings, advice } = snapshot;
    showVerdict(problems.length ? "unhealthy" : "healthy", problems.length ? "bad" : "good");
    showNotes(problems.map((text, i) => el("li", "bad", visible(text[0].toUpperCase() + text.slice(1)), el("p", "remedy", visible(findings[i].remedy)))),
      [...advice, ...deviceAdvice]);
  }
}

setInterval(showHealth, 250);
document.addEventListener("visibilitychange", showHealth);
