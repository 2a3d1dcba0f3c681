// The runs of a sweep or of several seeds: their names, and their timelines.

/** @import { Outcome, Run, SavedRuns, Timeline } from "./types" */
import { html } from "./dom.js";
import { counted, number, verdictSign } from "./format.js";
import { oneTabStop } from "./keyboard.js";

/**
 * @param {SavedRuns} saved
 * @param {Run} run
 * @returns {Timeline | undefined}
 */
export function timelineOfRun(saved, { timeline }) {
  if (!timeline) return undefined;
  const rows = timeline.rows.flatMap((number, position) => {
    const row = saved.rows[number];
    return row ? [{ ...row, ms: timeline.times[position] ?? 0 }] : [];
  });
  return { lanes: timeline.lanes, rows, events: timeline.events };
}

/**
 * The place of the run that the result tells of: the one that failed, or else the first.
 * @param {Outcome} outcome
 * @param {Run[]} runs
 */
export function resultsRun({ verdict }, runs) {
  return Math.max(
    0,
    runs.findIndex((run) => run.verdict === verdict),
  );
}

/**
 * @param {Run} run
 * @param {Run[]} all
 */
export function runName({ seed, variant, is_clean }, all) {
  const hasSeeds = String(all[0]?.seed) !== String(all.at(-1)?.seed);
  const parts = [hasSeeds && `seed ${seed}`, variant, is_clean && "clean run"].filter(Boolean);
  return parts.join(", ") || "the first run";
}

/**
 * @param {Outcome} outcome
 * @param {Run[]} runs
 * @param {Run} current
 */
function runsInWords(outcome, runs, current) {
  const [clean, failed] = [runs.filter((run) => run.is_clean), runs.filter((run) => run.verdict !== "pass")];
  const parts = [
    failed.length > 0 ? `${number(failed.length)} did not pass` : "all passed",
    clean.length > 0 && `${counted(clean.length, "clean run")} only counted the points`,
    outcome.runs > runs.length && `the last ${number(outcome.runs - runs.length)} that passed are not listed`,
  ];
  const hasStopped = failed.length > 0 && !outcome.failed_runs;
  return [
    `${counted(outcome.runs, "run")}: ${parts.filter(Boolean).join("; ")}.`,
    hasStopped && "It stopped there; --keep-going runs the rest.",
    current.is_clean && "This is a clean run, with no fault at any point.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {Outcome} outcome
 * @param {Run[]} runs
 * @param {Run} current
 * @param {string} href The result's.
 */
export function runList(outcome, runs, current, href) {
  const links = runs.map((run, position) =>
    html(
      "a",
      { class: "run", href: `${href}?run=${position}`, "aria-current": run === current && "page" },
      verdictSign(run.verdict),
      html("b", {}, runName(run, runs)),
      html("span", {}, run.point),
    ),
  );
  const list = html("div", { class: "run-list" }, ...links);
  oneTabStop(list);
  return html(
    "details",
    { class: "runs", open: "" },
    html("summary", {}, runsInWords(outcome, runs, current)),
    list,
  );
}
