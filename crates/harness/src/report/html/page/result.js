// One result: its verdict, why, how to run it again, and its timeline.

/** @import { Link, NamedRun, Outcome, Report, Run, SavedRuns, Timeline } from "./types" */
import { comparison } from "./comparison.js";
import { copyButton, embedded, html } from "./dom.js";
import { timelineOfExchange } from "./exchange.js";
import { counted, isBad, verdictSign } from "./format.js";
import { facts } from "./inspector.js";
import { resultsRun, runList, runName, timelineOfRun } from "./runs.js";
import { TimelineView } from "./timeline.js";

const QUOTE_MAX = 200;
/** How many of a sweep's passing runs are tried as the nearest to a failure. */
const CANDIDATES_MAX = 100;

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
  const { message, quote, at, file, details = [], events = [], unchecked } = outcome;
  const isDiff = events[0]?.startsWith("@@");
  const line = (/** @type {string} */ text) =>
    html("div", { class: isDiff && { "+": "added", "-": "removed" }[text.charAt(0)] }, text);
  return html(
    "section",
    { class: hasTimeline ? "explanation" : "explanation alone", tabindex: 0, "aria-label": "Verdict" },
    heading(outcome),
    message && html("p", { class: isBad(outcome) ? "cause" : "muted" }, message),
    facts([
      [
        at ? "at" : "file",
        html("span", {}, at ?? file, quote && html("code", { class: "quote" }, quote.slice(0, QUOTE_MAX))),
      ],
      ...details.filter(([label, text]) => label !== "check" || text !== outcome.summary),
      ["note", outcome.notes?.join("\n")],
      ["unchecked", unchecked?.join(", ")],
    ]),
    (isDiff || !hasTimeline) && events.length > 0 && html("pre", {}, ...events.map(line)),
    outcome.timeline_left_out &&
      html("p", { class: "warning" }, "The report had no room for this timeline. Run it alone, with --only."),
  );
}

/**
 * Another run than the one that the result tells of, in the shape of a result.
 * @param {Outcome} outcome
 * @param {Run} run
 * @returns {Outcome}
 */
function outcomeOfRun({ id, summary, file, runs }, { verdict, seed, variant, message = "", timeline }) {
  const flags = `--seed ${seed}${variant ? ` --variant '${variant.replaceAll("'", "'\\''")}'` : ""}`;
  const notes = [
    `${timeline ? "Its small operations were" : "This run was"} not saved. ${flags} runs it alone.`,
  ];
  return { id, summary, file, runs, verdict, seed, variant, message, notes, invariants: [], quote: null };
}

/**
 * It stands apart from the explanation, which may scroll.
 * @param {Report} report
 * @param {Outcome} outcome
 */
function nextSteps({ exploration }, { replay, file, steps }) {
  const saved = steps === undefined ? "saved" : `shrunk to ${counted(steps, "step")} and saved`;
  return (
    replay &&
    html(
      "section",
      { class: "next", "aria-label": "What to do next" },
      exploration &&
        file &&
        html(
          "p",
          {},
          `This failure was ${saved} as `,
          html("code", {}, file),
          ". Commit that file to keep it as a test.",
        ),
      html("p", {}, html("span", { class: "label" }, "replay"), html("code", {}, replay), copyButton(replay)),
    )
  );
}

/**
 * The runs that a failure can be set beside, as a function, since they take time to read.
 * @param {number} index The result's.
 * @param {SavedRuns} saved
 * @param {number} place The failure's among the saved runs.
 * @returns {(() => NamedRun[]) | undefined}
 */
function passingRuns(index, saved, place) {
  const sought = document.getElementById(`passing-${index}`) === null ? [] : [`passing-${index}`];
  const passed = saved.runs
    .map((run, position) => ({ run, distance: Math.abs(position - place) }))
    .filter(({ run }) => run.verdict === "pass" && run.timeline)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, CANDIDATES_MAX);
  if (sought.length + passed.length === 0) return undefined;
  return () => [
    ...sought.map(embedded),
    ...passed.map(({ run }) => ({
      name: `in the run “${runName(run, saved.runs)}”`,
      timeline: timelineOfRun(saved, run),
    })),
  ];
}

/**
 * @param {Report} report
 * @param {Link} link
 * @param {URLSearchParams} query `run` picks one of the result's runs, and `compare` sets it beside one that passed.
 * @param {HTMLElement} parent
 */
export function showResult(report, { outcome, index, href }, query, parent) {
  /** @type {SavedRuns} */
  const saved = embedded(`runs-${index}`) ?? { runs: [], rows: [] };
  const [own, asked] = [resultsRun(outcome, saved.runs), query.get("run")];
  const isWrong = asked !== null && !saved.runs[Number(asked)];
  const place = asked === null || isWrong ? own : Number(asked);
  const run = saved.runs[place];
  const other = place === own ? undefined : run;
  const shown = other ? outcomeOfRun(outcome, other) : outcome;
  /** @type {Timeline | undefined} */
  const timeline = other
    ? timelineOfRun(saved, other)
    : (embedded(`timeline-${index}`) ?? timelineOfExchange(outcome));
  const parts = [
    isWrong && html("p", { class: "warning", role: "alert" }, `${outcome.id} has no run ${asked}.`),
    explanation(shown, Boolean(timeline)),
    nextSteps(report, shown),
    run && runList(outcome, saved.runs, run, href),
  ];
  parent.replaceChildren(...parts.filter((part) => part instanceof Node));
  const list = parent.querySelector(".run-list");
  const current = list?.querySelector("[aria-current]");
  if (list && current instanceof HTMLElement) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  if (!timeline) return;

  const hasFailed = timeline.rows.some((row) => row.failure !== undefined);
  const candidates = hasFailed ? passingRuns(index, saved, place) : undefined;
  const here = other ? `${href}?run=${place}` : href;
  const action = (/** @type {string} */ text, /** @type {string} */ to) =>
    html("a", { class: "action", href: to }, text);
  if (candidates && query.has("compare")) {
    parent.append(
      html("div", { class: "toolbar" }, action("Back to the timeline", here)),
      comparison(timeline, candidates()),
    );
  } else {
    const compare = candidates && action("Compare with a passing run", `${here}${other ? "&" : "?"}compare`);
    new TimelineView(timeline, parent, compare);
  }
}
