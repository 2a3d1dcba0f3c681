// Talks to the simulator over the real stdin, which is a socket. Every exchange blocks.
//
// A frame is two 32-bit lengths, then that much JSON, then that many bytes.

const { binding, callSites } = require("./internals.js");

/** @typedef {import("./types.d.ts").Call} Call */
/** @typedef {import("./types.d.ts").Reply} Reply */

const { read, writeBuffer } = binding("fs");
const { parse, stringify } = JSON;
const { reallyExit } = binding("process_methods");
const NO_BYTES = Buffer.alloc(0);

/** What the latest reply said of the world. */
const state = {
  /** Milliseconds since this process started. */
  now: 0,
  /** Milliseconds since 1970. */
  wall: 0,
  /** When the machine started, by the same clock. */
  booted: 0,
  /** The paths outside the run's folder that a guest has changed, and that are simulated since. */
  shadowed: /** @type {string[]} */ ([]),
  /** How often the clock has been read since. */
  clockReads: 0,
  /** The request that the running code serves. */
  actor: /** @type {() => string | undefined} */ (() => undefined),
};

/** @param {number} size */
function readExactly(size) {
  const bytes = Buffer.allocUnsafeSlow(size);
  for (let at = 0; at < size; ) {
    const count = read(0, bytes, at, size - at, -1);
    if (!(count > 0)) reallyExit(1);
    at += count;
  }
  return bytes;
}

/**
 * Sends a call without waiting.
 * @param {Call} call
 * @param {Uint8Array} [bytes]
 */
function send(call, bytes = NO_BYTES) {
  // Half of a surrogate pair is no text, and Node too would replace it.
  const mend = (/** @type {string} */ _, /** @type {unknown} */ value) =>
    typeof value === "string" ? Buffer.from(value).toString() : value;
  const json = Buffer.from(stringify({ ...call, actor: state.actor() }, mend));
  const frame = Buffer.concat([Buffer.alloc(8), json, bytes]);
  frame.writeUInt32LE(json.length, 0);
  frame.writeUInt32LE(bytes.length, 4);
  for (let at = 0; at < frame.length; ) {
    const count = writeBuffer(0, frame, at, frame.length - at, null, undefined, {});
    if (!(count > 0)) reallyExit(1);
    at += count;
  }
}

/**
 * Makes a call, and waits for its outcome.
 * @param {Call} call
 * @param {Uint8Array} [bytes]
 * @returns {Reply}
 */
function ask(call, bytes) {
  send(call, bytes);
  const lengths = readExactly(8);
  const reply = parse(readExactly(lengths.readUInt32LE(0)).toString());
  reply.bytes = readExactly(lengths.readUInt32LE(4));
  Object.assign(state, { now: reply.now, wall: reply.wall, clockReads: 0 });
  state.shadowed = reply.shadowed ?? state.shadowed;
  if (reply.escape) giveUp(reply.escape);
  return reply;
}

/**
 * Ends the run as inconclusive, naming the guest's file and line.
 * @param {string} what continues a sentence that starts with the guest
 * @returns {never}
 */
function giveUp(what) {
  const site = callSites().find((site) => /^(\/|file:)/.test(site.getFileName() ?? ""));
  const file = site?.getFileName()?.replace("file://", "");
  const place = site && !file?.includes("sessim-boot-") ? `${file}:${site.getLineNumber()}` : null;
  ask({ call: "escape", what, place });
  throw new Error("the simulator ends a guest that escapes");
}

module.exports = { ask, giveUp, send, state };
