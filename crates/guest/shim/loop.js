// The event loop. Simulated handles and timers hold no real reference, so libuv's loop runs dry exactly
// when the guest has nothing to do. Only then is it given one more event.

const { AsyncResource } = require("node:async_hooks");
const { setImmediate } = require("node:timers");
const { ask, giveUp, send, state } = require("./channel.js");
const { binding, internal, replace } = require("./internals.js");

/** @typedef {import("./types.d.ts").Call} Call */
/** @typedef {import("./types.d.ts").Reply} Reply */

/** A guest that keeps the loop turning this often is given an event, or a millisecond, all the same. */
const BUSY_TURNS_MAX = 100;

const timers = binding("timers");
const { processTimers } = internal("timers").getTimerCallbacks(Reflect.get(process, "_tickCallback"));
const { kRefCount } = internal("timers").immediateInfoFields;

/** @type {Map<number, { finish: (reply: Reply) => void, keepsAlive: () => boolean }>} */
const pending = new Map();
/** @type {(() => void)[]} */
const ownWork = [];
let lastId = 0;
let nextTimer = Number.POSITIVE_INFINITY;
let busyTurns = 0;
let hasAnnouncedExit = false;

/**
 * Keeps the present async context, and with it the actor, for a callback.
 * @template {unknown[]} A
 * @param {(...args: A) => void} callback
 * @returns {(...args: A) => void}
 */
function inContext(callback) {
  const resource = new AsyncResource("sessim");
  return (...args) => resource.runInAsyncScope(callback, null, ...args);
}

/**
 * Gives the id under which the simulator may complete a call later.
 * @param {(reply: Reply) => void} finish
 * @param {() => boolean} [keepsAlive]
 */
function expect(finish, keepsAlive = () => true) {
  pending.set(++lastId, { finish: inContext(finish), keepsAlive });
  return lastId;
}

/** @param {number} id */
function forget(id) {
  pending.delete(id);
}

/**
 * Starts a call that becomes a task of the simulator's.
 * @param {Call} call
 * @param {Uint8Array | undefined} bytes
 * @param {(reply: Reply) => void} finish
 * @param {() => boolean} [keepsAlive]
 */
function start(call, bytes, finish, keepsAlive) {
  send({ ...call, id: expect(finish, keepsAlive) }, bytes);
}

/**
 * Runs `work` once the guest is idle, after all that was put off before it.
 * @param {() => void} work
 */
function later(work) {
  ownWork.push(inContext(work));
}

function isAlive() {
  return timers.timeoutInfo[0] > 0 || [...pending.values()].some((call) => call.keepsAlive());
}

/** @param {number} limit */
function takeEvent(limit) {
  busyTurns = 0;
  const until = Math.min(nextTimer, limit);
  const event = ask({ call: "next", until: Number.isFinite(until) ? Math.ceil(until) : null });
  if (event.signal) {
    const signal = /** @type {NodeJS.Signals} */ (`SIG${event.signal}`);
    Reflect.apply(process.emit, process, [signal, signal, binding("constants").os.signals[signal]]);
  } else if (event.id) {
    const call = pending.get(event.id);
    pending.delete(event.id);
    call?.finish(event);
  } else if (state.now >= nextTimer) {
    runTimers();
  }
}

function runTimers() {
  let expiry = state.now;
  try {
    expiry = Math.abs(processTimers(state.now)) || Number.POSITIVE_INFINITY;
  } finally {
    // After a timer has thrown, the rest are still due.
    nextTimer = expiry;
  }
}

function turn() {
  const work = ownWork.shift();
  if (work) work();
  else if (isAlive()) takeEvent(Number.POSITIVE_INFINITY);
}

function countTurn() {
  setImmediate(countTurn).unref();
  if (timers.immediateInfo[kRefCount] > 0 && ++busyTurns >= BUSY_TURNS_MAX) {
    if (ownWork.length > 0) setImmediate(() => ownWork.shift()?.());
    takeEvent(state.now + 1);
  }
}

/** A mistake of the shim's must not pass for a crash of the guest's. @param {unknown} error */
function ownUpTo(error) {
  const isMistake =
    error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
  const place = isMistake && /\n +at .*/.exec(error.stack ?? "")?.[0].match(/sessim:[\w.-]+:\d+/);
  if (place) giveUp(`has met a fault in sessim's shim (${error.message}, at ${place})`);
}

function install() {
  replace(timers, {
    getLibuvNow: () => state.now,
    scheduleTimer: (/** @type {number} */ delay) => {
      nextTimer = state.now + delay;
    },
    toggleTimerRef: () => {},
  });
  const { emit } = process;
  /** @this {unknown} @param {unknown[]} args */
  function emitUnlessIdle(...args) {
    if (args[0] === "uncaughtExceptionMonitor") ownUpTo(args[1]);
    if (args[0] !== "beforeExit") return Reflect.apply(emit, this, args);
    if (ownWork.length > 0 || isAlive()) {
      hasAnnouncedExit = false;
      setImmediate(turn);
    } else if (!hasAnnouncedExit) {
      hasAnnouncedExit = true;
      // A listener may start simulated work, which libuv would not wait for.
      setImmediate(() => {});
      return Reflect.apply(emit, this, args);
    }
    return false;
  }
  Object.defineProperty(process, "emit", { value: emitUnlessIdle, writable: true, configurable: true });
  setImmediate(countTurn).unref();
}

module.exports = { expect, forget, inContext, install, later, start };
