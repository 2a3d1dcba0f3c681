// Where things go: lanes into columns, and rows into the lines on the screen.

/** @import { Entry, Layout, Row, Span, Timeline } from "./types" */

export const ROW_HEIGHT = 28;
/** With more lanes than this, a process takes the column of an ended one with its name. */
const LANES_APART = 8;
/** A gap at least this long gets a line of its own. */
const IDLE_MS = 1000;

/** @param {Timeline} timeline */
function livesOf({ lanes, rows }) {
  /** @type {Span[]} */
  const lives = lanes.map((_, lane) => ({ lane, first: -1, last: rows.length }));
  rows.forEach((row, index) => {
    const life = lives[row.tone === "spawn" ? (row.to ?? -1) : row.lane];
    if (life && row.tone === "spawn") life.first = index;
    if (life && row.tone === "exit") life.last = index;
  });
  return lives;
}

/**
 * A hold lasts until its release, the end of its process or the end of the steps.
 * @param {Row[]} rows
 */
function holdsOf(rows) {
  /** @type {Layout["holds"]} */
  const holds = [];
  /** @type {Layout["holds"]} */
  let open = [];
  rows.forEach((row, index) => {
    if (row.tone === "hold") {
      let depth = 0;
      while (open.some((other) => other.lane === row.lane && other.depth === depth)) depth += 1;
      const hold = { lane: row.lane, first: index, last: rows.length, name: row.actor ?? "", depth };
      holds.push(hold);
      open.push(hold);
    }
    for (const hold of open) {
      const isReleased = row.tone === "release" && row.actor === hold.name;
      if (isReleased) row.lane = hold.lane;
      if (isReleased || row.tone === "phase" || (row.tone === "exit" && row.lane === hold.lane)) {
        hold.last = index;
      }
    }
    open = open.filter((hold) => hold.last > index);
  });
  return holds;
}

/**
 * @param {Timeline} timeline
 * @param {number} room The width that the lanes should fit in.
 * @returns {Layout}
 */
export function layOut(timeline, room) {
  const { lanes, rows } = timeline;
  const lives = livesOf(timeline);
  /** @type {number[][]} */
  const columns = [];
  for (const { lane, first } of lives) {
    const isFree = (/** @type {number[]} */ column) => {
      const before = column.at(-1) ?? 0;
      return lanes[before]?.name === lanes[lane]?.name && (lives[before]?.last ?? first) < first;
    };
    const column = lanes.length > LANES_APART ? columns.find(isFree) : undefined;
    if (column) column.push(lane);
    else columns.push([lane]);
  }
  const columnWidth = Math.max(44, Math.min(150, Math.floor(room / columns.length)));
  const x = lanes.map(() => 0);
  columns.forEach((column, position) => {
    for (const lane of column) x[lane] = Math.round((position + 0.5) * columnWidth);
  });
  return { columns, x, columnWidth, width: columns.length * columnWidth, lives, holds: holdsOf(rows) };
}

/**
 * @param {Row[]} rows
 * @param {(row: Row, index: number) => boolean} isShown
 */
export function entriesOf(rows, isShown) {
  /** @type {Entry[]} */
  const entries = [];
  let before = -1;
  rows.forEach((row, index) => {
    if (!isShown(row, index)) return;
    const ms = row.ms - (rows[before]?.ms ?? row.ms);
    if (ms >= IDLE_MS) entries.push({ index, gap: { ms, hidden: index - before - 1 } });
    entries.push({ index });
    for (const failure of row.failure?.split("\n") ?? []) entries.push({ index, failure });
    before = index;
  });
  return entries;
}
