// One result: its verdict, why, how to run it again, and its timeline.

/** @import { Outcome, Timeline } from "./types" */
import { copyButton, embedded, html } from "./dom.js";
import { timelineOfExchange } from "./exchange.js";
import { counted, isBad, number, verdictSign } from "./format.js";
import { facts } from "./inspector.js";
import { TimelineView } from "./timeline.js";

const TICKS_MAX = 120;
const QUOTE_MAX = 200;

/**
 * A tick for each run of a sweep or of several seeds. Runs stop at the first that fails.
 * @param {Outcome} outcome
 */
function sweep(outcome) {
  const { runs, verdict } = outcome;
  if (runs < 2) return undefined;
  const ticks = Array.from({ length: Math.min(runs, TICKS_MAX) }, () => html("i", { class: "pass" }));
  // A transcript that differs from its snapshot is no one run's failure.
  const failedAtRun = isBad(outcome) && !outcome.events?.[0]?.startsWith("@@");
  if (failedAtRun) ticks.at(-1)?.setAttribute("class", verdict);
  const text = failedAtRun
    ? `${number(runs - 1)} passed, then this one did not`
    : `${counted(runs, "run")} passed; the timeline is of the first`;
  return html("span", { class: "sweep" }, html("span", { class: "ticks" }, ...ticks), text);
}

/** @param {Outcome} outcome */
function heading({ id, verdict, summary, level, seed, variant, invariants }) {
  const chips = [level, seed !== null && `seed ${seed}`, variant].filter(Boolean);
  return html(
    "h1",
    {},
    verdictSign(verdict),
    id,
    ...invariants.map((invariant) => html("span", { class: "chip fail" }, invariant)),
    ...chips.map((chip) => html("span", { class: "chip" }, chip)),
    html("small", { class: "summary" }, summary),
  );
}

/**
 * @param {Outcome} outcome
 * @param {boolean} hasTimeline
 */
function explanation(outcome, hasTimeline) {
  const { message, quote, at, file, details = [], events = [], replay, unchecked } = outcome;
  const isDiff = events[0]?.startsWith("@@");
  const line = (/** @type {string} */ text) =>
    html("div", { class: isDiff && { "+": "added", "-": "removed" }[text.charAt(0)] }, text);
  return html(
    "div",
    { class: hasTimeline ? "explanation" : "explanation alone" },
    heading(outcome),
    message && html("p", { class: isBad(outcome) ? "cause" : "muted" }, message),
    facts([
      [
        at ? "at" : "file",
        html("span", {}, at ?? file, quote && html("code", { class: "quote" }, quote.slice(0, QUOTE_MAX))),
      ],
      ...details.filter(([label, text]) => label !== "check" || text !== outcome.summary),
      ["note", outcome.notes?.join("\n")],
      ["runs", sweep(outcome)],
      ["unchecked", unchecked?.join(", ")],
      ["replay", replay && html("span", {}, html("code", {}, replay), copyButton(replay))],
    ]),
    (isDiff || !hasTimeline) && events.length > 0 && html("pre", {}, ...events.map(line)),
    outcome.timeline_left_out &&
      html("p", { class: "warning" }, "The report had no room for this timeline. Run it alone, with --only."),
  );
}

/**
 * @param {Outcome} outcome
 * @param {number} index Its place among the results.
 * @param {HTMLElement} parent
 */
export function showResult(outcome, index, parent) {
  /** @type {Timeline | undefined} */
  const timeline = embedded(`timeline-${index}`) ?? timelineOfExchange(outcome);
  parent.replaceChildren(explanation(outcome, Boolean(timeline)));
  if (timeline) new TimelineView(timeline, parent);
}
