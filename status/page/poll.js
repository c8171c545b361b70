// Asks the API again and again while the page is in view.

/**
 * @template T
 * @typedef {object} Question
 * @property {() => string} path empty when there is nothing to ask
 * @property {(took: number) => number} pause after an answer; both are in milliseconds
 * @property {number} patience for an answer, in milliseconds
 * @property {(answer: T, asked: number) => void} use also gets the browser's time of asking
 * @property {(reason: string) => void} fail
 */

/**
 * Keeps one request going at a time, and gives up one whose question has changed.
 * @template T
 * @param {Question<T>} question
 * @returns {() => void} asks at once if the question has changed
 */
export function poll({ path, pause, patience, use, fail }) {
  let timer = 0;
  let asked = "";
  let request = new AbortController();
  async function ask() {
    clearTimeout(timer);
    request.abort();
    const own = new AbortController();
    const began = Date.now();
    request = own;
    asked = path();
    if (!asked || document.hidden) return;
    timer = setTimeout(() => own.abort(new Error(`No answer came in ${patience / 1000}s.`)), patience);
    try {
      // Not a relative URL: fetch refuses one when the page's own address has the token in it.
      const response = await fetch(new URL(asked, location.origin + location.pathname), { signal: own.signal });
      if (!response.ok) throw new Error(await response.text());
      const answer = await response.json();
      if (request === own) use(answer, began);
    } catch (error) {
      if (request === own) fail(error instanceof Error ? error.message : String(error));
    }
    if (request !== own) return;
    clearTimeout(timer);
    timer = setTimeout(ask, pause(Date.now() - began));
  }
  document.addEventListener("visibilitychange", ask);
  ask();
  return () => {
    if (path() !== asked) ask();
  };
}

/**
 * A slow answer, such as a list of very many devices, is asked for less often.
 * @param {number} least milliseconds
 * @returns {(took: number) => number}
 */
export const sparingly = (least) => (took) => Math.min(Math.max(least, 10 * took), 10 * least);
