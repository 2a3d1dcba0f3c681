export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A message as it was on the wire. Its shape is the provider's, so it is not checked. */
// biome-ignore lint/suspicious/noExplicitAny: tests reach into messages freely
export type Message = any;

export type StandIn = "codex" | "claude" | "opencode" | "opencode2" | "acp-agent";

/** Such as `20ms` or `3s`. */
export type Duration = `${number}${"ms" | "s" | "m"}`;

/** A number of bytes, or such as `4MiB`. */
export type Size = number | `${number}${"KiB" | "MiB"}`;

export type Text = string | { $repeat: string; size: Size } | { $repeat: string; times: number };

/** An act that calls a tool. */
export type Call =
  | { shell: string }
  | { background: string }
  | { read: string }
  | { write: { path: string; text: Text } }
  | { ask: string | { question: string; options?: string[] } }
  | { subagent: { prompt: string; do: Turn } }
  | { call: { name: string; input?: Json } }
  | { "call-any": { name: string; input?: Json }[] };

/** One thing that the model does. */
export type Act =
  | Call
  | "echo"
  | "echo-result"
  | "list-attachments"
  | "stall"
  | "cut-off"
  | "compact"
  | "overflow"
  | { say: Text }
  | { think: Text }
  | { stream: { text: Text; chunk?: number; every?: Duration } }
  | { parallel: Call[] }
  | { wait: Duration }
  | { fail: number | { status: number; message?: string; times?: number; "retry-after"?: Duration } }
  | { stop: "max-tokens" | "refusal" };

export type Turn = Act | Act[];

/** A pattern matches a message when the keys that it names match. */
export type Selector = { host: Json } | { provider: Json } | { "reply-to": Json } | { "answer-to": Json };

export type Action =
  | "drop"
  | "forward"
  | "duplicate"
  | "join"
  | "escape-unicode"
  | "respell"
  | "hang"
  | { delay: Duration }
  | { hold: { until: Selector; for?: Duration } | { for: Duration } }
  | { pause: string }
  | { release: string }
  | { patch: Json }
  | { set: Record<string, Json> }
  | { remove: string }
  | { replace: Json }
  | { answer: Json }
  | { "to-host": Json }
  | { "to-provider": Json }
  | { raw: Text | { $hex: string } }
  | { stderr: Text | { $hex: string } }
  | { write: { file: string; text: Text } }
  | { split: Size | "characters" | "random" }
  | { "split-stdout": Size }
  | { pad: Size }
  | { truncate: Size }
  | { ending: string }
  | { kill: string }
  | { exit: number }
  | { close: "stdout" | "stdin" | "connection" }
  | { "leave-child": "group" | "session" | "quiet" };

export interface Fault {
  /** What the journal calls it. */
  name?: string;
  on: Selector | "start" | "end-of-input" | "term" | "exit";
  do: Action | Action[];
  after?: Selector;
  nth?: number;
  times?: number | "always";
  chance?: number;
  launch?: number;
}

export interface Script {
  /** Each prompt takes the first turn whose `when` it holds, or else the next plain one. */
  turns?: (Turn | { when: string; do: Turn })[];
  otherwise?: Turn;
  faults?: Fault[];
  seed?: number;
  /** Entry N is laid over the script for launch N. The last one repeats. */
  launches?: Script[];
  /** A fake may have keys of its own. */
  [key: string]: unknown;
}

/** One line of a journal: a message if it has `from`, and otherwise an `event`. */
export interface Entry {
  /** Milliseconds since the launch. */
  at: number;
  /** Which launch of this stand-in, from 1. */
  launch: number;
  from?: "host" | "provider";
  json?: Message;
  event?: "launch" | "fault" | "note" | "paused" | "child" | "end-of-input" | "signal" | "exit";
  /** For `launch`. */
  command?: string[];
  pid?: number;
  /** For `paused`, and for a `fault` that has one. */
  name?: string;
  /** For `exit` and `signal`. */
  code?: number;
  signal?: string;
}
