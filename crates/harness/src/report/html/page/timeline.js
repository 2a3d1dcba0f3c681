// The scrolling timeline. Only the lines in view exist, so its length costs nothing.

/** @import { Entry, Row, Timeline } from "./types" */
import { actorColours, drawEntry, drawHeader, drawLegend } from "./diagram.js";
import { button, html } from "./dom.js";
import { counted, number } from "./format.js";
import { inspect } from "./inspector.js";
import { entriesOf, layOut, ROW_HEIGHT } from "./layout.js";
import { searchableText, searchTerms } from "./search.js";

const SPARE_LINES = 8;
/** The room that a revealed row needs: its own, that of the lanes' names, and a line of what follows. */
const LINES_BELOW = 4;

/** @type {Record<string, (row: Row) => boolean>} */
const LEVELS = {
  "Lead-up": (row) => Boolean(row.led || row.failure),
  Story: (row) => !row.small,
  Everything: () => true,
};

export class TimelineView {
  level = "Story";
  /** @type {Entry[]} */
  entries = [];
  /** The rows that the search found, in order. */
  matches = new Set(/** @type {number[]} */ ([]));
  /** @type {string[] | undefined} */
  searchable;
  /** The row that the keyboard is on. It stays when its panel closes. */
  selected = -1;
  lines = html("div", { class: "lines" });
  scroller = html("div", { class: "scroller", tabindex: 0, role: "listbox", "aria-label": "Events" });
  panel = html("div", { class: "panel" });
  tally = html("span", { class: "tally", role: "status" });
  search = html("input", {
    type: "search",
    placeholder: "Search events and payloads  /",
    "aria-label": "Search",
  });

  /**
   * @param {Timeline} timeline
   * @param {HTMLElement} parent It must be on the page, so that it has a size.
   * @param {HTMLElement} [action] One more thing for the toolbar.
   */
  constructor(timeline, parent, action) {
    this.timeline = timeline;
    this.colours = actorColours(timeline.rows);
    this.failedAt = timeline.rows.findIndex((row) => row.failure !== undefined);
    // The story of a race is mostly of the actor that went last, and its lead-up shows them all.
    const racing = new Set(
      timeline.rows.filter((row) => row.led && this.colours.has(row.actor ?? "")).map((row) => row.actor),
    );
    if (racing.size > 1) this.level = "Lead-up";
    this.layout = layOut(timeline, parent.clientWidth * 0.46);
    this.scroller.append(drawHeader(timeline, this.layout), this.lines);
    this.lines.style.minWidth = `${this.layout.width + 280}px`;
    const stage = html("div", { class: "stage" }, this.scroller, this.panel);
    parent.append(this.toolbar(action), stage, drawLegend(timeline.rows, this.colours));
    this.scroller.addEventListener("scroll", () => this.draw());
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    this.refresh(this.failedAt);
  }

  /** @param {HTMLElement} [action] */
  toolbar(action) {
    const { rows } = this.timeline;
    const offered = [
      rows.some((row) => row.led) && "Lead-up",
      "Story",
      rows.some((row) => row.small) && "Everything",
    ];
    const levels = offered.flatMap((level) => {
      if (!level) return [];
      const choose = () => {
        for (const other of levels) other.ariaPressed = String(other.textContent === level);
        this.level = level;
        this.refresh(this.anchor());
      };
      return [button(level, choose, { "aria-pressed": String(level === this.level) })];
    });
    this.search.addEventListener("input", () => this.find());
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.nextMatch(event.shiftKey ? -1 : 1);
    });
    return html(
      "div",
      { class: "toolbar" },
      levels.length > 1 && html("div", { class: "choice" }, ...levels),
      this.failedAt >= 0 && button("Go to failure", () => this.reveal(this.failedAt), { class: "danger" }),
      action,
      this.tally,
      this.search,
    );
  }

  /** The row to keep in view when the lines change. */
  anchor() {
    const middle = (this.scroller.scrollTop + this.scroller.clientHeight / 2) / ROW_HEIGHT;
    const known = [this.selected, this.failedAt].find((index) => index >= 0);
    return known ?? this.entries[Math.floor(middle)]?.index ?? 0;
  }

  /** @param {number} anchor */
  refresh(anchor) {
    const { rows, events } = this.timeline;
    const isInLevel = LEVELS[this.level] ?? Boolean;
    this.entries = entriesOf(rows, (row, index) => isInLevel(row) || this.matches.has(index));
    this.lines.style.height = `${this.entries.length * ROW_HEIGHT}px`;
    const shown = this.entries.filter((entry) => !entry.gap && entry.failure === undefined).length;
    const unsaved = events > rows.length ? ` (${number(events - rows.length)} not saved)` : "";
    this.tally.textContent = `${number(shown)} of ${counted(events, "event")}${unsaved}`;
    this.reveal(anchor);
  }

  /** @param {number} index */
  lineOf(index) {
    const line = this.entries.findIndex((entry) => entry.index >= index && !entry.gap);
    return line < 0 ? this.entries.length - 1 : line;
  }

  /**
   * Scrolls a row to low in the view, since what came before it explains it.
   * @param {number} index
   */
  reveal(index) {
    const lines = Math.floor(this.scroller.clientHeight / ROW_HEIGHT);
    const banners = this.timeline.rows[index]?.failure?.split("\n").length ?? 0;
    const above = Math.max(0, lines - LINES_BELOW - banners);
    this.scroller.scrollTop = (this.lineOf(index) - above) * ROW_HEIGHT;
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_LINES);
    const count = Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_LINES;
    const lines = this.entries.slice(first, first + count).flatMap((entry, offset) => {
      const { index, gap } = entry;
      const row = this.timeline.rows[index];
      if (!row) return [];
      const line = drawEntry(row, entry, this.layout, this.colours.get(row.actor ?? ""));
      line.style.top = `${(first + offset) * ROW_HEIGHT}px`;
      line.role = "option";
      if (gap) return [line];
      if (entry.failure === undefined) line.id = `row-${index}`;
      line.ariaSelected = String(index === this.selected);
      line.classList.toggle("selected", index === this.selected);
      line.classList.toggle("match", this.matches.has(index));
      line.classList.toggle("aftermath", this.failedAt >= 0 && index > this.failedAt && !row.failure);
      line.addEventListener("click", () => this.select(index));
      return [line];
    });
    this.lines.replaceChildren(...lines);
    const active = `row-${this.selected}`;
    if (lines.some((line) => line.id === active)) this.scroller.setAttribute("aria-activedescendant", active);
    else this.scroller.removeAttribute("aria-activedescendant");
  }

  /**
   * Opens a row's panel. That takes room from the lines, so the row may have to be scrolled to again.
   * @param {number} index
   */
  select(index) {
    const row = this.timeline.rows[index];
    if (!row) return;
    this.selected = index;
    this.panel.replaceChildren(inspect(this.timeline, row, () => this.closePanel()));
    const top = this.lineOf(index) * ROW_HEIGHT - this.scroller.scrollTop;
    if (top < 0 || top > this.scroller.clientHeight - 3 * ROW_HEIGHT) this.reveal(index);
    else this.draw();
  }

  closePanel() {
    this.panel.replaceChildren();
    if (document.activeElement !== this.search) this.scroller.focus({ preventScroll: true });
  }

  /** Searches every row, hidden ones too, for all the words. */
  find() {
    const words = searchTerms(this.search.value);
    this.searchable ??= this.timeline.rows.map((row) => searchableText(this.timeline, row));
    this.matches = new Set();
    this.searchable.forEach((text, index) => {
      if (words.length > 0 && words.every((word) => text.includes(word))) this.matches.add(index);
    });
    const [first] = this.matches;
    this.refresh(first ?? this.anchor());
    if (words.length > 0) this.tally.textContent = `${number(this.matches.size)} found`;
  }

  /** @param {1 | -1} way */
  nextMatch(way) {
    const matches = way > 0 ? [...this.matches] : [...this.matches].reverse();
    const next = matches.find((index) => (index - this.selected) * way > 0) ?? matches[0];
    if (next === undefined) return;
    this.select(next);
    this.tally.textContent = `${number([...this.matches].indexOf(next) + 1)} of ${number(matches.length)} found`;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const page = Math.max(1, Math.floor(this.scroller.clientHeight / ROW_HEIGHT) - LINES_BELOW);
    /** @type {Record<string, number | undefined>} */
    const moves = {
      Enter: 0,
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const rows = this.entries.filter((entry) => !entry.gap && entry.failure === undefined);
    const anchor = this.anchor();
    const from = rows.findLastIndex(({ index }) => index <= anchor);
    this.select(rows[Math.max(0, Math.min(rows.length - 1, from + move))]?.index ?? -1);
  }
}
