// Numbers and times, as a person reads them.

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export const rate = (n) => (n > 0 && n < 10 ? n.toFixed(1) : count(Math.round(n)));

/** @param {number} n shown to seven digits, or to as many as its whole part and one decimal take */
export const number = (n) => String(Number(Math.abs(n) < 1e6 ? n.toPrecision(7) : n.toFixed(1)));

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  const power = Math.min(4, Math.floor(Math.log2(bytes) / 10));
  return `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB`;
}

/** @type {[string, number][]} */
const units = [["y", 365 * 86400], ["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];

/** @param {number} seconds shown in its two largest units */
export function span(seconds) {
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds > 0 && seconds < 0.01 ? 1 : 0)}ms`;
  const whole = Math.round(seconds);
  const [[name, length], next] = units.filter(([, unit]) => whole >= unit);
  const rest = next ? Math.floor((whole % length) / next[1]) : 0;
  return `${Math.floor(whole / length)}${name}${rest ? ` ${rest}${next[0]}` : ""}`;
}

/** @param {number} seconds */
export const ago = (seconds) => (seconds < 1 ? "just now" : `${span(seconds)} ago`);

/**
 * Both times are the gateway's, whose clock may differ from the browser's.
 * @param {string} now
 * @param {string} then
 */
export const since = (now, then) => ago((Date.parse(now) - Date.parse(then)) / 1000);

/**
 * @param {number} ms since the epoch
 * @param {boolean} withDate
 */
export function clock(ms, withDate = false) {
  return new Date(ms).toISOString().slice(withDate ? 0 : 11, 19).replace("T", " ");
}

/**
 * Shows the characters that would otherwise be invisible, or reorder their neighbours.
 * @param {string} text
 */
export const visible = (text) => text.replace(/[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu, (c) => (c === "\n" ? "\\n" : `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`));
