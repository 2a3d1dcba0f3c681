// The panel that shows one event in full.

/** @import { Row, Timeline } from "./types" */
import { button, copyButton, html } from "./dom.js";
import { duration } from "./format.js";

/** Splits JSON so that the odd parts are its keys, with their colons, and its strings. */
const QUOTED = /("(?:[^"\\]|\\.)*":?)/;

/** @param {string} json */
function coloured(json) {
  const part = (/** @type {string} */ text, /** @type {number} */ position) =>
    position % 2 === 0 ? text : html("span", { class: text.endsWith(":") ? "key" : "string" }, text);
  return json.split(QUOTED).map(part);
}

/**
 * Labelled values, without those that are empty.
 * @param {[string, string | Node | undefined][]} pairs
 */
export function facts(pairs) {
  const rows = pairs.flatMap(([label, value]) =>
    value ? [html("dt", {}, label), html("dd", {}, value)] : [],
  );
  return html("dl", {}, ...rows);
}

/**
 * @param {Timeline} timeline
 * @param {Row} row
 * @returns {[string, string | undefined][]}
 */
export function factsOf({ lanes }, row) {
  const process = (/** @type {number | undefined} */ index) => {
    const lane = lanes[index ?? -1];
    return lane && (lane.pid === undefined ? lane.name : `${lane.name} (pid ${lane.pid})`);
  };
  /** @type {[string, string | undefined][]} */
  const all = [
    ["kind", row.kind],
    ["at", duration(row.ms)],
    [row.to === undefined ? "in" : "from", process(row.lane)],
    ["to", process(row.to)],
    ["actor", row.actor],
  ];
  return all.filter(([, value]) => value);
}

/**
 * @param {Timeline} timeline
 * @param {Row} row
 * @param {() => void} close
 */
export function inspect(timeline, row, close) {
  const { payload } = row;
  const text = typeof payload === "string" ? payload : JSON.stringify(payload, null, 2);
  return html(
    "aside",
    { class: "inspector", "aria-label": "Event" },
    html(
      "header",
      {},
      html("h2", {}, row.title),
      payload !== undefined && copyButton(text),
      button("✕", close, { class: "close", "aria-label": "Close", title: "Close (Escape)" }),
    ),
    row.failure && html("p", { class: "cause" }, row.failure),
    facts(factsOf(timeline, row)),
    payload !== undefined && html("pre", {}, ...(typeof payload === "string" ? [text] : coloured(text))),
  );
}
