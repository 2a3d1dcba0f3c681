// All results at a glance: totals, what failed, and a matrix that opens each.

/** @import { Exploration, Link, Report, Verdict } from "./types" */
import { html } from "./dom.js";
import { counted, duration, isBad, number, VERDICTS, verdictSign, worstFirst } from "./format.js";
import { oneTabStop } from "./keyboard.js";

/** @param {Report} report */
export function totals(report) {
  /** @type {[Verdict, number][]} */
  const counts = [
    ["fail", report.failed],
    ["inconclusive", report.inconclusive],
    ["pass", report.passed],
    ["expected-fail", report.expected_failures],
    ["skip", report.skipped],
  ];
  const shown = counts
    .filter(([, count]) => count > 0)
    .map(([verdict, count]) =>
      html("span", { class: `total ${verdict}` }, `${number(count)} ${VERDICTS[verdict].word}`),
    );
  const doubt = html("span", { class: "total inconclusive" }, `exit status ${report.status}`);
  return report.doubts ? [doubt, ...shown] : shown;
}

/**
 * One row for each family of ids: `ACP-CANCEL-2` is cell 2 of the row `ACP-CANCEL`.
 * @param {Link[]} links
 */
function matrix(links) {
  /** @type {Map<string, HTMLElement>} */
  const families = new Map();
  for (const { outcome, href } of links) {
    const { id, verdict, level, summary } = outcome;
    const [, family = "others", name = id] = /^(.+)-(\d+\w?)$/.exec(id) ?? [];
    const title = [`${id} ${VERDICTS[verdict].word}`, level, summary].filter(Boolean).join("\n");
    const classes = `cell ${verdict}${level === "should" ? " should" : ""}`;
    const sign = verdict !== "pass" && `${VERDICTS[verdict].sign} `;
    const cells = families.get(family) ?? html("dd");
    cells.append(html("a", { class: classes, href, title, "aria-label": title }, sign, name));
    families.set(family, cells);
  }
  const rows = [...families].map(([family, cells]) => html("div", {}, html("dt", {}, family), cells));
  const grid = html("dl", { class: "matrix" }, ...rows);
  oneTabStop(grid);
  const hasLevels = links.some(({ outcome }) => outcome.level);
  return html(
    "section",
    {},
    html("h2", {}, "Results", hasLevels && html("small", {}, "a square is a must, a circle a should")),
    grid,
  );
}

/** @param {Link[]} links */
function troubles(links) {
  const card = (/** @type {Link} */ { outcome, href }) =>
    html(
      "a",
      { class: "trouble", href },
      verdictSign(outcome.verdict),
      html("b", {}, outcome.id),
      outcome.level && html("span", { class: "chip" }, outcome.level),
      html("span", { class: "why" }, outcome.message.split("\n")[0]),
    );
  const section = html("section", {}, html("h2", {}, "Needs attention"), ...worstFirst(links).map(card));
  oneTabStop(section);
  return section;
}

/**
 * A bar for each count, on a log scale and with the smallest first.
 * @param {string} title
 * @param {string} caption
 * @param {[name: string, count: number][]} counts
 */
function bars(title, caption, counts) {
  const largest = Math.max(1, ...counts.map(([, count]) => count));
  const bar = (/** @type {[string, number]} */ [name, count]) =>
    html(
      "div",
      { class: count > 0 ? "mark" : "mark unreached" },
      html("span", {}, name),
      html("i", { style: `--share:${Math.log1p(count) / Math.log1p(largest)}` }),
      html("span", {}, count > 0 ? number(count) : "never"),
    );
  const heading = html("h2", {}, title, html("small", {}, `${caption}, on a log scale`));
  return counts.length > 0 && html("section", {}, heading, ...counts.sort(([, a], [, b]) => a - b).map(bar));
}

/** @param {Exploration} exploration */
function coverage({ marks, judged = {}, rechecked, mismatches, runs_with_faults }) {
  /** @type {[string, number][]} */
  const rules = Object.entries(judged).map(([rule, { judged, excused }]) => [
    excused > 0 ? `${rule} (${number(excused)} excused)` : rule,
    judged,
  ]);
  const twice = `${counted(rechecked, "seed")} ran twice, ${number(mismatches)} with different traces.`;
  return [
    html("p", {}, `Faults took effect in ${counted(runs_with_faults, "run")}. `, rechecked > 0 && twice),
    bars("Marks", "runs that reached each rare situation", Object.entries(marks)),
    bars("Rules", "cases that each judged", rules),
  ];
}

/** @param {Report} report */
function warnings({ status, doubts = [], results, exploration, orphans, isolation }) {
  const { shards = [], shard_count = 0 } = exploration ?? {};
  return [
    ...doubts,
    status === 0 && results.some(isBad) && "The command passed: a should counts only with --strict.",
    ...results.flatMap(({ id, notes = [] }) => notes.map((note) => `${id}: ${note}`)),
    shards.length < shard_count && `This covers only the shards ${shards.join(", ")} of ${shard_count}.`,
    Array.isArray(orphans) && `No scenario has these snapshots: ${orphans.join(", ")}`,
    isolation === "none" && "The program ran without network isolation.",
  ].flatMap((text) => (text ? [html("p", { class: "warning" }, text)] : []));
}

/**
 * @param {Report} report
 * @param {Link[]} links
 * @param {string} [wrongAddress] What was asked for, if the report has no such thing.
 */
export function overview(report, links, wrongAddress) {
  const bad = links.filter(({ outcome }) => isBad(outcome));
  const covering = report.simulated_ms > 0 ? `, covering ${duration(report.simulated_ms)},` : "";
  return html(
    "div",
    { class: "overview", tabindex: 0, role: "region", "aria-label": "Overview" },
    wrongAddress &&
      html("p", { class: "warning", role: "alert" }, `This report has no result at ${wrongAddress}.`),
    html("h1", {}, ...totals(report)),
    html("p", { class: "muted" }, `${counted(report.runs, "run")}${covering} in ${duration(report.wall_ms)}`),
    ...warnings(report),
    !report.exploration && links.length > 0 && matrix(links),
    bad.length > 0 && troubles(bad),
    ...(report.exploration ? coverage(report.exploration) : []),
  );
}
