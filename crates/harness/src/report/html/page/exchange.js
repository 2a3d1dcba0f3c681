// A check's exchange, in the shape of a timeline.

/** @import { Line, Outcome, Row, Timeline } from "./types" */
import { parse } from "./dom.js";
import { isBad } from "./format.js";

const [HOST, PROVIDER, MODEL] = [0, 1, 2];

/**
 * @param {string} text
 * @returns {Pick<Row, "tone" | "title" | "payload">}
 */
function message(text) {
  let payload;
  try {
    payload = parse(text);
  } catch {
    return { tone: "message", title: "text", payload: text };
  }
  const names = [payload?.method, payload?.request, payload?.type];
  const title = names.find((name) => typeof name === "string");
  if (title) return { tone: "message", title, payload };
  if (payload?.error) return { tone: "error", title: "error", payload };
  return { tone: "reply", title: String(payload?.status ?? "result"), payload };
}

/**
 * @param {Line} line
 * @returns {Row}
 */
function rowOf({ ms, from, text }) {
  const base = { ms, kind: from };
  switch (from) {
    case "host":
      return { ...base, lane: HOST, to: PROVIDER, ...message(text) };
    case "provider":
      return { ...base, lane: PROVIDER, to: HOST, ...message(text) };
    case "model":
      return { ...base, lane: PROVIDER, to: MODEL, tone: "message", title: text };
    case "violation":
      return { ...base, lane: PROVIDER, tone: "error", title: "violation", payload: text };
    case "sessim":
      return { ...base, lane: PROVIDER, tone: text.startsWith("fault") ? "fault" : "plain", title: text };
    case "process":
      return { ...base, lane: PROVIDER, tone: "plain", title: text };
    default:
      return {
        ...base,
        lane: from.startsWith("host") ? HOST : PROVIDER,
        tone: "plain",
        title: from,
        payload: text,
      };
  }
}

/**
 * @param {Outcome} outcome
 * @returns {Timeline | undefined}
 */
export function timelineOfExchange(outcome) {
  const rows = (outcome.exchange ?? []).map(rowOf);
  const last = rows.at(-1);
  if (!last) return undefined;
  if (isBad(outcome) || outcome.verdict === "expected-fail") {
    const title = "the exchange ends";
    rows.push({ ms: last.ms, lane: HOST, kind: "end", tone: "phase", title, failure: outcome.message });
  }
  const names = ["host", "provider", ...(rows.some((row) => row.to === MODEL) ? ["model"] : [])];
  return { lanes: names.map((name) => ({ name })), rows, events: rows.length };
}
