// Numbers, times, verdicts and payloads in words.

/** @import { Link, Outcome, Verdict } from "./types" */
import { ExactNumber, html } from "./dom.js";

/** @type {Record<Verdict, { sign: string, word: string }>} */
export const VERDICTS = {
  pass: { sign: "✓", word: "passed" },
  fail: { sign: "✕", word: "failed" },
  skip: { sign: "–", word: "skipped" },
  inconclusive: { sign: "?", word: "inconclusive" },
  "expected-fail": { sign: "!", word: "failed as expected" },
};

/** @param {Outcome} outcome */
export function isBad({ verdict }) {
  return verdict === "fail" || verdict === "inconclusive";
}

/**
 * Failures come first, and among results of one verdict the musts.
 * @param {Link[]} links
 */
export function worstFirst(links) {
  const rank = (/** @type {Link} */ { outcome }) =>
    isBad(outcome) ? (outcome.verdict === "fail" ? 0 : 2) + Number(outcome.level === "should") : 4;
  return links.toSorted((a, b) => rank(a) - rank(b));
}

/** @param {Verdict} verdict */
export function verdictSign(verdict) {
  const { sign, word } = VERDICTS[verdict];
  return html("span", { class: `sign ${verdict}`, role: "img", "aria-label": word }, sign);
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${ms}ms`;
  if (ms < 600_000) return `${ms / 1000}s`;
  return ms < 7_200_000 ? `${(ms / 60_000).toFixed(1)}m` : `${(ms / 3_600_000).toFixed(1)}h`;
}

/**
 * A value on one line, much as a scenario would write it.
 * @param {unknown} value
 * @returns {string}
 */
export function inline(value) {
  if (typeof value === "string") return /^[\w./#@+-]+$/.test(value) ? value : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return String(value);
  const entries = Object.entries(value).map(([key, item]) => `${key}: ${inline(item)}`);
  return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
}
