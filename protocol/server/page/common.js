// What the page's scripts share. Whatever the server says goes into the page as text.

/**
 * A point is the steps, and then the mean of each column.
 * @typedef {[number, ...(number | null)[]]} Point
 * @typedef {{training?: Point[], validation?: Point[], test?: Point[]}} Curves
 * @typedef {{label: string, percent: boolean}} Column
 * @typedef {{number: number, name: string, env: string, options: string, detail: string, note: string, state: string,
 *   saved: boolean, evaluation: boolean, steps: number, steps_per_second: number, seconds: number,
 *   idle_seconds: number, columns: Column[], version: string, curves?: Curves}} Run
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/**
 * Sets an element's text. Text that stays is left alone, so that it stays selected.
 * @param {string | Element} target an element or its id
 * @param {string} text
 */
export function say(target, text) {
  const found = typeof target === "string" ? element(target, HTMLElement) : target;
  if (found.textContent !== text) found.textContent = text;
}

/** The server's answer to a request that it would not serve. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** The token is kept nowhere else, so a reload forgets it. */
export const credentials = { token: "" };

/**
 * @param {string} path relative to the page, which may be under a proxy's prefix
 * @param {AbortSignal} signal
 */
export async function get(path, signal) {
  const { token } = credentials;
  const response = await fetch(path, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Words a number in three digits, as 1.25M. */
export const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 100) return `${seconds.toFixed(seconds < 1 ? 2 : 0)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/**
 * Words a mean of a column.
 * @param {Column} column
 * @param {number} value
 */
export function score(column, value) {
  const text = column.percent ? `${(100 * value).toFixed(1)} %` : value.toFixed(Math.abs(value) < 10 ? 3 : 1);
  return parseFloat(text) === 0 ? text.replace("-", "") : text;
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
