// Work that stays real and runs on Node's thread pool: hashing, compression, reading the real disk.
//
// All of it has finished by the time the guest is idle. Its results are handed over then, in the order
// in which it began, so the order in which it finished does not matter.

const { giveUp } = require("./channel.js");
const { binding, replace } = require("./internals.js");
const { later } = require("./loop.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

/** These draw on OpenSSL's own randomness. */
const UNSEEDED_JOBS = /KeyPairGenJob$|^SecretKeyGenJob$|^RandomPrimeJob$/;

/**
 * Puts off the callback that `request[key]` holds.
 * @param {Internal} request
 * @param {string} key
 */
function completeInOrder(request, key) {
  const callback = request[key];
  /** @type {unknown[] | undefined} */
  let results;
  let isDue = false;
  request[key] = (/** @type {unknown[]} */ ...args) => {
    // The next `stat` would overwrite this one's numbers.
    results = args.map((arg) =>
      arg instanceof Float64Array || arg instanceof BigInt64Array ? arg.slice() : arg,
    );
    if (isDue) Reflect.apply(callback, request, results);
  };
  later(() => {
    isDue = true;
    if (results) Reflect.apply(callback, request, results);
  });
}

/** @param {Promise<unknown>} promise */
function resolveInOrder(promise) {
  promise.catch(() => {});
  return new Promise((resolve) => later(() => resolve(promise)));
}

function orderCrypto() {
  for (const [name, Job] of Object.entries(binding("crypto"))) {
    if (!name.endsWith("Job") || name === "RandomBytesJob") continue;
    const { run } = Job.prototype;
    Job.prototype.run = function () {
      if (UNSEEDED_JOBS.test(name)) giveUp("generates a key, from randomness that no seed controls");
      if (this.ondone) completeInOrder(this, "ondone");
      const result = run.call(this);
      return result instanceof Promise ? resolveInOrder(result) : result;
    };
  }
}

/** Its callback cannot be reached, so here it is the start that waits, and one write runs at a time. */
function orderCompression() {
  for (const Stream of Object.values(binding("zlib")).filter((it) => it?.prototype?.writeSync)) {
    const { write, close } = Stream.prototype;
    const waiting = new WeakSet();
    Stream.prototype.write = function (/** @type {unknown[]} */ ...args) {
      waiting.add(this);
      later(() => waiting.delete(this) && Reflect.apply(write, this, args));
    };
    Stream.prototype.close = function () {
      if (waiting.has(this)) later(() => close.call(this));
      else close.call(this);
    };
  }
}

function compileAtOnce() {
  const wasm = /** @type {Internal} */ (globalThis).WebAssembly;
  if (!wasm) return;
  replace(wasm, {
    compile: async (/** @type {unknown} */ bytes) => new wasm.Module(bytes),
    instantiate: async (/** @type {unknown} */ source, /** @type {unknown} */ imports) => {
      if (source instanceof wasm.Module) return new wasm.Instance(source, imports);
      const module = new wasm.Module(source);
      return { module, instance: new wasm.Instance(module, imports) };
    },
  });
}

function install() {
  orderCrypto();
  orderCompression();
  compileAtOnce();
}

module.exports = { completeInOrder, install, resolveInOrder };
