// The JSON in the page: `Report` and `Outcome` as `--json` prints them, timeline.rs and runs.rs.

declare global {
  interface JSON {
    rawJSON(text: string): object;
  }
}

/** A whole number that may be too large for a `number`. */
export type Seed = { toString(): string };

export type Verdict = "pass" | "fail" | "skip" | "inconclusive" | "expected-fail";

export interface Report {
  title: string;
  status: number;
  doubts?: string[];
  passed: number;
  failed: number;
  skipped: number;
  inconclusive: number;
  expected_failures: number;
  runs: number;
  simulated_ms: number;
  wall_ms: number;
  isolation?: string;
  orphans?: string[];
  exploration?: Exploration;
  results: Outcome[];
}

export interface Exploration {
  shards: number[];
  shard_count: number;
  rechecked: number;
  mismatches: number;
  runs_with_faults: number;
  marks: Record<string, number>;
  judged?: Record<string, { judged: number; excused: number }>;
}

export interface Outcome {
  id: string;
  verdict: Verdict;
  summary?: string;
  seed: Seed | null;
  message: string;
  notes?: string[];
  invariants: string[];
  file: string | null;
  runs: number;
  points?: number;
  variant?: string;
  failed_runs?: unknown[];
  /** The length of a shrunk scenario. */
  steps?: number;
  unchecked?: string[];
  level?: string;
  at?: string;
  /** The line of the step that failed. */
  quote: string | null;
  details?: [string, string][];
  events?: string[];
  exchange?: Line[];
  replay?: string;
  timeline_left_out?: boolean;
}

/** A result, with its place among the results and its address. */
export interface Link {
  outcome: Outcome;
  index: number;
  href: string;
}

export interface SavedRuns {
  runs: Run[];
  /** The rows of all the runs, each once, without their times. */
  rows: Row[];
}

export interface Run {
  verdict: Verdict;
  seed: Seed;
  variant?: string;
  point?: string;
  message?: string;
  is_clean: boolean;
  timeline?: { lanes: Lane[]; rows: number[]; times: number[]; events: number };
}

export interface NamedRun {
  name: string;
  timeline: Timeline;
}

/** A line of a comparison. */
export interface Pair {
  failing?: Row;
  passing?: Row;
  isSame: boolean;
}

export interface Line {
  ms: number;
  from: string;
  text: string;
}

export interface Timeline {
  lanes: Lane[];
  rows: Row[];
  events: number;
}

export interface Lane {
  name: string;
  pid?: number;
  program?: string;
}

export interface Row {
  ms: number;
  lane: number;
  to?: number;
  kind: string;
  tone: string;
  title: string;
  actor?: string;
  payload?: unknown;
  small?: boolean;
  led?: boolean;
  failure?: string;
}

/** A stretch of rows on one lane, by their indexes. */
export interface Span {
  lane: number;
  first: number;
  last: number;
}

/** Where the lanes are drawn, and when each was alive or held. */
export interface Layout {
  /** Each column's lanes, in order of birth. */
  columns: number[][];
  /** By lane: the middle of its column, in pixels. */
  x: number[];
  columnWidth: number;
  width: number;
  lives: Span[];
  holds: (Span & { name: string; depth: number })[];
}

/** A line on the screen: a row, what failed at it, or the time that passed before it. */
export interface Entry {
  index: number;
  gap?: { ms: number; hidden: number };
  failure?: string;
}
