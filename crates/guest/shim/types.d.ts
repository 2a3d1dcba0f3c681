/** What the simulator tells a guest before its own code starts. */
export interface Hello {
  pid: number;
  cwd: string;
  root: string;
  env: Record<string, string>;
  /** How many of Node's options are the shim's. */
  ownOptions: number;
  seed: number[];
  wall: number;
  booted: number;
  shadowed: string[];
  /** Whether each line of stdin is a scenario's request. */
  servesRequests: boolean;
  /** The stream that leads to the parent, if that used `fork`. */
  ipc: number | null;
  /** What each standard stream leads to. */
  streams: ("file" | "pipe" | "terminal")[];
  /** The files of `--env-file` that are on the simulated disk. */
  envFiles: string[];
}

/** A request to the simulator. `src/call.rs` lists them. */
export interface Call {
  call: string;
  [key: string]: unknown;
}

/** The outcome of a call. `errno` is negative, as libuv's are, and 0 for a success. */
export interface Reply {
  errno: number;
  // biome-ignore lint/suspicious/noExplicitAny: each call has a value of its own
  value: any;
  bytes: Buffer;
  /** The call that this completes, if it was not waited for. */
  id?: number;
  signal?: string;
}

/** A part of Node that has no published type. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Internal = any;

/** A file operation, as the calls that it makes. */
export type Steps<T = unknown> = Generator<[Call, Uint8Array?], T, Reply>;
