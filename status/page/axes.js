// Scales, and the round values that label them.

import { clock } from "./format.js";

/** @typedef {{at: number, text: string}} Tick */

/**
 * Maps low..high onto from..to, and a single value onto the middle.
 * @param {number} low
 * @param {number} high
 * @param {number} from
 * @param {number} to
 * @returns {(value: number) => number}
 */
export const scale = (low, high, from, to) => (value) => from + (to - from) * (high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5);

/**
 * Returns a few round values that enclose the others. Values that differ only by rounding count as one.
 * @param {number[]} values
 * @returns {Tick[]}
 */
export function valueTicks(values) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const size = Math.max(-low, high);
  if (high - low <= size * 1e-11) [low, high] = [low - (size / 20 || 1), high + (size / 20 || 1)];
  const least = high / 3 - low / 3;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  const first = Math.floor(low / step + 1e-3);
  return Array.from({ length: Math.ceil(high / step - 1e-3) - first + 1 }, (_, i) => {
    const at = (first + i) * step;
    return { at, text: String(Number(at.toPrecision(13))) };
  });
}

const [second, minute, hour, day] = [1e3, 60e3, 3600e3, 86400e3];
const timeSteps = [second, 2 * second, 5 * second, 15 * second, 30 * second, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
  hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day];

/**
 * Returns round times, each with its date if that is not the date of the one before.
 * @param {number} first
 * @param {number} last
 * @param {number} most
 * @returns {(Tick & {date: string})[]}
 */
export function timeTicks(first, last, most) {
  const step = timeSteps.find((length) => (last - first) / length <= most) ?? last - first;
  const times = [];
  for (let at = Math.ceil(first / step) * step; at <= last; at += step) times.push(at);
  const stamps = (times.length ? times : [first]).map((at) => ({ at, date: clock(at, true).slice(0, 10) }));
  return stamps.map(({ at, date }, i) => ({ at, text: clock(at).slice(0, step < minute ? 8 : 5), date: date === stamps[i - 1]?.date ? "" : date }));
}
