// Drawing one line of the timeline.

/** @import { Entry, Layout, Row, Span, Timeline } from "./types" */
import { ExactNumber, html, svg } from "./dom.js";
import { counted, duration, inline } from "./format.js";
import { ROW_HEIGHT } from "./layout.js";

const MIDDLE = 18;
const LETTER_WIDTH = 6.1;
const ACTOR_COLOURS = 6;

/** The shape on the lane where a row starts, as a path around that point. */
const SHAPES = new Map([
  ["exit", "m-5-5l10 10m0-10l-10 10"],
  ["fault", "m2-10l-8 11h5l-2 8l9-12h-5z"],
  ["hold", "m-5-6h3.5v12h-3.5zm6.5 0h3.5v12h-3.5z"],
  ["release", "m-4-6l10 6l-10 6z"],
]);
const DOT = "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0";

/**
 * The part of a span that crosses this line, as a top and a bottom.
 * @param {Span} span
 * @param {Entry} entry
 */
function crossing({ first, last }, { index, gap, failure }) {
  const at = index + (gap ? -0.5 : 0) + (failure === undefined ? 0 : 0.5);
  if (at < first || at > last) return undefined;
  return { y1: at === first ? MIDDLE : 0, y2: at === last ? MIDDLE : ROW_HEIGHT };
}

/**
 * @param {Layout} layout
 * @param {Entry} entry
 */
function lifelines({ lives, holds, x }, entry) {
  const line = (/** @type {Span} */ span, /** @type {string} */ kind, shift = 0) => {
    const part = crossing(span, entry);
    const at = (x[span.lane] ?? 0) + shift;
    return part ? [svg("line", { class: kind, x1: at, x2: at, ...part })] : [];
  };
  return [
    ...lives.flatMap((life) => line(life, "life")),
    ...holds.flatMap((hold) => line(hold, "held", hold.depth * 9)),
  ];
}

/**
 * @param {number} from
 * @param {number} to
 * @param {string} title
 */
function arrow(from, to, title) {
  const way = Math.sign(to - from);
  const letters = Math.floor((Math.abs(to - from) - 18) / LETTER_WIDTH);
  const label = title.length > letters ? `${title.slice(0, letters - 1)}…` : title;
  return [
    svg("line", { class: "arrow", x1: from, x2: to - way * 7, y1: MIDDLE, y2: MIDDLE }),
    svg("path", { class: "head", d: `M${to - way} ${MIDDLE}l${-way * 8}-4v8z` }),
    letters >= 5 && svg("text", { x: (from + to) / 2, y: MIDDLE - 5 }, label),
  ];
}

/**
 * @param {Layout} layout
 * @param {Row} row
 * @param {number} index
 */
function glyphs({ x, holds }, row, index) {
  if (row.tone === "step" || row.tone === "phase") return [];
  const hold = holds.find(({ first, last }) => first === index || (last === index && row.tone === "release"));
  const from = (x[row.lane] ?? 0) + (hold?.depth ?? 0) * 9;
  const to = x[row.to ?? -1] ?? from;
  const shape = svg("path", { class: "shape", d: `M${from} ${MIDDLE}${SHAPES.get(row.tone) ?? DOT}` });
  return [...(to === from || row.to === undefined ? [] : arrow(from, to, row.title)), shape];
}

/**
 * A row's payload, without the parts that every message has or that its title gives.
 * @param {Row} row
 */
export function gist({ payload, title }) {
  const isMap = typeof payload === "object" && !Array.isArray(payload) && !(payload instanceof ExactNumber);
  if (!isMap || payload === null) return inline(payload).slice(0, 300);
  const entries = Object.entries(payload).filter(([key, value]) => key !== "jsonrpc" && value !== title);
  return inline(Object.fromEntries(entries)).slice(0, 300);
}

/**
 * Gives each actor that the scenario named a colour, in order of appearance.
 * @param {Row[]} rows
 */
export function actorColours(rows) {
  const named = new Set(rows.flatMap(({ actor }) => (actor && !actor.startsWith("#") ? [actor] : [])));
  return new Map([...named].map((actor, position) => [actor, `actor-${position % ACTOR_COLOURS}`]));
}

/** What each tone's sign means. */
const SIGNS = new Map([
  ["message", "message"],
  ["reply", "reply"],
  ["spawn", "start"],
  ["hold", "held"],
  ["release", "released"],
  ["fault", "fault"],
  ["exit", "end"],
]);

/**
 * The actors, each with what it asked for, and the signs that these rows use.
 * @param {Row[]} rows
 * @param {Map<string, string>} colours
 */
export function drawLegend(rows, colours) {
  const requests = new Map(rows.filter((row) => row.kind === "request").map((row) => [row.actor, row.title]));
  const actors = [...colours]
    .slice(0, ACTOR_COLOURS)
    .map(([actor, colour]) =>
      html("li", { class: colour }, html("span", { class: "actor" }, actor), requests.get(actor)),
    );
  const tones = new Set(rows.map((row) => row.tone));
  const signs = [...SIGNS]
    .filter(([tone]) => tones.has(tone))
    .map(([tone, meaning]) => {
      const shape = SHAPES.get(tone);
      const parts = shape ? [svg("path", { class: "shape", d: `M18 ${MIDDLE}${shape}` })] : arrow(0, 26, "");
      const picture = svg("svg", { width: 26, height: 20, viewBox: "0 8 26 20" }, svg("g", {}, ...parts));
      return html("li", { class: tone }, picture, meaning);
    });
  const leadUp = rows.some((row) => row.led) && html("li", { class: "led" }, "led to the failure");
  return html("ul", { class: "legend", "aria-label": "Legend" }, ...actors, ...signs, leadUp);
}

/**
 * @param {Timeline} timeline
 * @param {Layout} layout
 */
export function drawHeader({ lanes }, { columns, columnWidth }) {
  const heads = columns.map((column) => {
    const { name = "", pid, program } = lanes[column[0] ?? 0] ?? {};
    const own = program ?? (pid === undefined ? "" : `pid ${pid}`);
    const remark = column.length > 1 ? `${column.length} in turn` : own;
    const attributes = { class: "lane", style: `width:${columnWidth}px`, title: `${name} ${remark}` };
    return html("div", attributes, html("b", {}, name), html("small", {}, remark));
  });
  return html("div", { class: "lanes", "aria-hidden": "true" }, html("div", { class: "time" }), ...heads);
}

/**
 * @param {Row} row
 * @param {Entry} entry
 * @param {Layout} layout
 * @param {string | undefined} colour The class of the row's actor.
 */
export function drawEntry(row, entry, layout, colour) {
  const { index, gap, failure } = entry;
  const picture = svg("svg", { width: layout.width, height: ROW_HEIGHT }, ...lifelines(layout, entry));
  if (failure !== undefined) {
    return html("div", { class: "line failure", title: failure }, html("div", { class: "text" }, failure));
  }
  if (gap) {
    const passed = duration(gap.ms);
    const text = gap.hidden
      ? `${passed} pass, with ${counted(gap.hidden, "hidden event")}`
      : `${passed} idle`;
    const parts = [html("div", { class: "time" }, "⋮"), picture, html("div", { class: "text" }, text)];
    return html("div", { class: "line gap" }, ...parts);
  }
  picture.append(svg("g", {}, ...glyphs(layout, row, index)));
  const classes = [
    "line",
    row.tone,
    colour,
    row.small && "small",
    row.led && "led",
    row.failure && "culprit",
  ];
  return html(
    "div",
    { class: classes.filter(Boolean).join(" ") },
    html("div", { class: "time" }, duration(row.ms)),
    picture,
    html(
      "div",
      { class: "text" },
      colour && html("span", { class: "actor" }, row.actor),
      html("b", {}, row.title),
      row.payload !== undefined && html("code", {}, gist(row)),
    ),
  );
}
