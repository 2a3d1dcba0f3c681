// A failing run beside the nearest run that passed.

/** @import { NamedRun, Pair, Row, Timeline } from "./types" */
import { gist } from "./diagram.js";
import { aligned, nearness, storyOf } from "./difference.js";
import { html } from "./dom.js";
import { counted, duration, inline } from "./format.js";

const PAIRS_BEFORE = 4;
const PAIRS_SHOWN = 400;

/**
 * `text`, with the stretch marked that `other` does not share at either end.
 * @param {string} text
 * @param {string} other
 */
function marked(text, other) {
  const [own, theirs] = [text.split(" "), other.split(" ")];
  const first = own.findIndex((word, at) => word !== theirs[at]);
  const last = own.findLastIndex((word, at) => word !== theirs[at + theirs.length - own.length]);
  if (first < 0 || last < first) return [text];
  const [before, within, after] = [own.slice(0, first), own.slice(first, last + 1), own.slice(last + 1)];
  return [`${before.join(" ")} `, html("mark", {}, within.join(" ")), ` ${after.join(" ")}`];
}

/**
 * @param {Timeline} timeline
 * @param {Row | undefined} row
 * @param {Row | false | undefined} rival The other run's event, if that stands beside it and differs.
 */
function cells({ lanes }, row, rival) {
  if (!row) return [html("td"), html("td")];
  const route = [row.lane, row.to].flatMap((lane) => lanes[lane ?? -1]?.name ?? []).join(" → ");
  const isVariation = rival && rival.title === row.title;
  const payload = isVariation ? marked(inline(row.payload), inline(rival.payload)) : [gist(row)];
  const isEvent = row.tone !== "step" && row.tone !== "phase";
  return [
    html("td", { class: "when" }, duration(row.ms)),
    html(
      "td",
      { class: row.tone },
      isEvent && html("span", { class: "route" }, route),
      row.actor && !row.actor.startsWith("#") && html("span", { class: "actor" }, row.actor),
      html("b", {}, row.title),
      row.payload !== undefined && html("code", {}, ...payload),
      row.failure && html("p", { class: "cause" }, row.failure),
    ),
  ];
}

/** @param {Pair} pair */
function isDifference({ failing, passing, isSame }) {
  return !isSame && [failing, passing].some((row) => row && row.tone !== "step");
}

/**
 * @param {Timeline} timeline The run that failed.
 * @param {NamedRun[]} candidates Runs that passed. Of those that are equally near, the first is taken.
 */
export function comparison(timeline, candidates) {
  const story = storyOf(timeline);
  const rated = candidates.map((run) => ({ ...run, story: storyOf(run.timeline) }));
  const scores = rated.map((run) => nearness(story, run.story));
  const nearest = rated[scores.indexOf(Math.max(...scores))];
  if (!nearest) return html("p", { class: "warning" }, "No run of this scenario passed.");
  const pairs = aligned(story, nearest.story);
  const first = pairs.findIndex(isDifference);
  const from = Math.max(0, (first < 0 ? pairs.length : first) - PAIRS_BEFORE);
  const note = (/** @type {string} */ text, kind = "note") =>
    html("tr", { class: kind }, html("td", { colspan: 5 }, text));
  const rows = pairs
    .slice(from, from + PAIRS_SHOWN)
    .flatMap((pair, offset) => [
      from + offset === first && note("First difference", "first-difference"),
      html(
        "tr",
        { class: pair.isSame ? "same" : "different" },
        html("td", { class: "gutter" }, !pair.isSame && "≠"),
        ...cells(timeline, pair.failing, !pair.isSame && pair.passing),
        ...cells(nearest.timeline, pair.passing, !pair.isSame && pair.failing),
      ),
    ]);
  const head = html(
    "tr",
    {},
    html("td"),
    html("th", { colspan: 2, class: "fail" }, "This run, which failed"),
    html("th", { colspan: 2, class: "pass" }, `It passes ${nearest.name}`),
  );
  const body = html(
    "tbody",
    {},
    from > 0 && note(`Both begin with the same ${counted(from, "event")}, ids and times aside.`),
    ...rows,
    first < 0 && note("The two runs differ in no event that matters."),
    pairs.length > from + PAIRS_SHOWN && note("The rest is left out."),
  );
  const columns = ["gutter", "when", "", "when", ""].map((name) => html("col", { class: name }));
  return html(
    "div",
    { class: "comparison", tabindex: 0, role: "region", "aria-label": "The two runs side by side" },
    html("table", {}, html("colgroup", {}, ...columns), html("thead", {}, head), body),
  );
}
