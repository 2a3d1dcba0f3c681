// How two runs differ.

/** @import { Pair, Row, Timeline } from "./types" */

/** After the first difference, this many events of each run are aligned. */
const ALIGNED_MAX = 1000;
/** What differs from seed to seed and means nothing: ids, tokens, times and ephemeral ports. */
const RANDOM = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=\w*\d)\w{12,}\b|:[456]\d{4}\b/g;

/**
 * The events that matter, each with what it must share with its twin in another run.
 * @param {Timeline} timeline
 */
export function storyOf({ lanes, rows }) {
  const key = (/** @type {Row} */ { lane, to, actor, title, payload }) =>
    JSON.stringify([lanes[lane]?.name, lanes[to ?? -1]?.name, actor, title, payload]).replace(RANDOM, "");
  return rows.filter((row) => !row.small).map((row) => ({ row, key: key(row) }));
}

/** @typedef {ReturnType<typeof storyOf>} Story */

/**
 * @param {Story} one
 * @param {Story} other
 */
function sharedStart(one, other) {
  const first = one.findIndex(({ key }, position) => key !== other[position]?.key);
  return first < 0 ? one.length : first;
}

/**
 * How many events two runs have in common before they part. Steps do not count: they are what was asked for.
 * @param {Story} one
 * @param {Story} other
 */
export function nearness(one, other) {
  const happened = (/** @type {Story} */ story) => story.filter(({ row }) => row.tone !== "step");
  return sharedStart(happened(one), happened(other));
}

/**
 * Pairs the events that both have, by their longest common subsequence. The others stand side by side.
 * @param {Story} failing
 * @param {Story} passing
 * @returns {Pair[]}
 */
export function aligned(failing, passing) {
  const start = sharedStart(failing, passing);
  const [left, right] = [failing.slice(0, start + ALIGNED_MAX), passing.slice(0, start + ALIGNED_MAX)];
  const width = right.length - start + 1;
  const lengths = new Uint16Array((left.length - start + 1) * width);
  const place = (/** @type {number} */ i, /** @type {number} */ j) => (i - start) * width + j - start;
  const common = (/** @type {number} */ i, /** @type {number} */ j) => lengths[place(i, j)] ?? 0;
  for (let i = left.length - 1; i >= start; i--) {
    for (let j = right.length - 1; j >= start; j--) {
      const isSame = left[i]?.key === right[j]?.key;
      lengths[place(i, j)] = isSame ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  /** @type {Pair[]} */
  const pairs = [];
  /** The first pair since the last common event that has no passing side yet. */
  let lonely = 0;
  for (let [i, j] = [0, 0]; i < left.length || j < right.length; ) {
    if (left[i]?.key === right[j]?.key) {
      lonely = pairs.push({ failing: left[i++]?.row, passing: right[j++]?.row, isSame: true });
    } else if (j === right.length || (i < left.length && common(i + 1, j) >= common(i, j + 1))) {
      pairs.push({ failing: left[i++]?.row, isSame: false });
    } else {
      pairs[lonely] = { ...pairs[lonely], passing: right[j++]?.row, isSame: false };
      lonely += 1;
    }
  }
  return pairs;
}
