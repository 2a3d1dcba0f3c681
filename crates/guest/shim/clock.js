// Every way to read the time, or to sleep.

const { ask, state } = require("./channel.js");
const { binding, internal, replace } = require("./internals.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

/** A loop that watches the clock sees it move after this many looks. */
const READS_PER_MS = 1000;
/** How long Node is taken to have needed to start. */
const STARTUP_MS = 25;

/** @param {number} ms */
function sleep(ms) {
  ask({ call: "sleep", ms: Math.ceil(ms) });
}

function look() {
  if (++state.clockReads > READS_PER_MS) sleep(1);
  return state;
}

const wall = () => look().wall;
const uptime = () => look().now + STARTUP_MS;

function replaceDate() {
  const RealDate = Date;
  RealDate.now = wall;
  // A proxy keeps the prototype, so `instanceof` holds for the dates that Node makes.
  globalThis.Date = new Proxy(RealDate, {
    apply: () => new RealDate(wall()).toString(),
    construct: (target, args, subclass) => Reflect.construct(target, args.length ? args : [wall()], subclass),
  });
  RealDate.prototype.constructor = Date;

  const formats = Intl.DateTimeFormat.prototype;
  const { formatToParts } = formats;
  const format = /** @type {Internal} */ (Object.getOwnPropertyDescriptor(formats, "format")).get;
  Object.defineProperty(formats, "format", {
    get() {
      return (/** @type {unknown} */ date = wall()) => format.call(this)(date);
    },
  });
  formats.formatToParts = function (date = wall()) {
    return formatToParts.call(this, date);
  };
  const Now = /** @type {Internal} */ (globalThis).Temporal?.Now;
  if (Now) replaceTemporal(Now);
}

/** @param {Internal} Now */
function replaceTemporal(Now) {
  const instant = () => /** @type {Internal} */ (globalThis).Temporal.Instant.fromEpochMilliseconds(wall());
  const zoned = (zone = Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  replace(Now, {
    instant,
    zonedDateTimeISO: zoned,
    plainDateTimeISO: (/** @type {unknown} */ zone) => zoned(zone).toPlainDateTime(),
    plainDateISO: (/** @type {unknown} */ zone) => zoned(zone).toPlainDate(),
    plainTimeISO: (/** @type {unknown} */ zone) => zoned(zone).toPlainTime(),
  });
}

/** @param {[number, number]} [since] */
function hrtime(since = [0, 0]) {
  const elapsed = BigInt(uptime()) * 1_000_000n - BigInt(since[0]) * 1_000_000_000n - BigInt(since[1]);
  return [Number(elapsed / 1_000_000_000n), Number(elapsed % 1_000_000_000n)];
}
hrtime.bigint = () => BigInt(uptime()) * 1_000_000n;

function install() {
  replaceDate();
  const origin = state.wall - STARTUP_MS;
  replace(process, { hrtime, uptime: () => uptime() / 1000 });
  replace(internal("perf/utils"), { now: uptime, getTimeOriginTimestamp: () => origin });
  replace(internal("http"), { utcDate: () => new Date().toUTCString() });
  replace(binding("os"), { getUptime: require("./process-files.js").secondsSinceBoot });

  // With no other thread, nothing can end such a wait early.
  const wait = /** @type {Internal} */ (Atomics.wait);
  /** @type {(array: unknown, index: number, value: unknown, ms?: number) => string} */
  const simulatedWait = (array, index, value, ms = Number.POSITIVE_INFINITY) => {
    if (!Number.isFinite(ms)) return wait(array, index, value);
    const outcome = wait(array, index, value, 0);
    if (outcome === "timed-out" && ms > 0) sleep(ms);
    return outcome;
  };
  replace(Atomics, { wait: simulatedWait });
}

module.exports = { install };
