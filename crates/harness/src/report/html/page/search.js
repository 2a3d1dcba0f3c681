// Finding events by any text that the page shows of them.

/** @import { Row, Timeline } from "./types" */
import { visible } from "./dom.js";
import { inline } from "./format.js";
import { factsOf } from "./inspector.js";

/**
 * Joins each key to its value, so that `"fence": 2` is one term and matches no other 2.
 * @param {string} text
 */
function normalised(text) {
  return text.toLowerCase().replace(/:\s+/g, ":");
}

/**
 * @param {Timeline} timeline
 * @param {Row} row
 */
export function searchableText(timeline, row) {
  const { title, failure, payload } = row;
  const shown = factsOf(timeline, row).flat();
  const forms = payload === undefined ? [] : [inline(payload), JSON.stringify(payload)];
  return normalised(
    visible([...shown, title, failure, ...forms, typeof payload === "string" ? payload : ""].join(" ")),
  );
}

/** @param {string} query */
export function searchTerms(query) {
  return normalised(query).split(/\s+/).filter(Boolean);
}
