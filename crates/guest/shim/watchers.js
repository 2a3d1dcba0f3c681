// `fs.watch` and `fs.watchFile`. Node may hold their classes already, so the real handles are made, and never started.

const { basename, resolve } = require("node:path");
const { clearTimeout, setTimeout } = require("node:timers");
const { ask } = require("./channel.js");
const { Handle } = require("./handles.js");
const { binding, replace } = require("./internals.js");
const loop = require("./loop.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

const STAT_FIELDS = 18;
/** libuv ignores the time of the last access. */
const ACCESS_TIME_FIELDS = [10, 11];

class Watcher extends Handle {
  /** @type {number | undefined} */
  #watch;

  /** @param {Internal} owner @param {string} path @param {boolean} persists @param {unknown} _ @param {string} encoding */
  start(owner, path, persists, _, encoding) {
    const { errno, value } = ask({ call: "watch", path: resolve(`${path}`) });
    if (errno) return errno;
    [this.#watch, this.isReferenced] = [value, persists];
    replace(owner, { initialized: true });
    const next = () => loop.start({ call: "next-change", watch: value }, undefined, take, this.keepsAlive);
    const take = (/** @type {import("./types.d.ts").Reply} */ { value: change }) => {
      if (this.isClosed) return;
      next();
      const name = Buffer.from(change.entry ?? basename(`${path}`));
      const shown =
        encoding === "buffer" ? name : name.toString(/** @type {BufferEncoding} */ (encoding ?? "utf8"));
      owner.onchange(0, change.isOfName ? "rename" : "change", shown);
    };
    next();
    return 0;
  }

  close() {
    if (this.#watch !== undefined && !this.isClosed) ask({ call: "close", handle: this.#watch });
    super.close();
  }
}

class Poller extends Handle {
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {Internal} owner @param {string} path @param {number} interval */
  start(owner, path, interval) {
    const native = binding("fs");
    const options = Object.getOwnPropertySymbols(owner).map((key) => owner[key]);
    const isBig = options.some((it) =>
      Object.getOwnPropertySymbols(Object(it)).some((key) => key.description === "kUseBigint" && it[key]),
    );
    const Values = /** @type {Internal} */ (isBig ? BigInt64Array : Float64Array);
    let [previous, seen] = [new Values(STAT_FIELDS), ""];
    const poll = async () => {
      const found = await native
        .stat(path, isBig, native.kUsePromises)
        .catch((/** @type {Internal} */ error) => error.errno);
      if (this.isClosed) return;
      const [errno, values] = typeof found === "number" ? [found, new Values(STAT_FIELDS)] : [0, found];
      const state = `${errno} ${[...values].filter((_, at) => !ACCESS_TIME_FIELDS.includes(at))}`;
      const [hasChanged, both] = [seen ? state !== seen : errno !== 0, Values.from([...values, ...previous])];
      [previous, seen] = [errno ? previous : values, state];
      this.#timer = setTimeout(poll, interval);
      if (!this.isReferenced) this.#timer.unref();
      if (hasChanged) process.nextTick(() => owner.onchange(errno, both));
    };
    poll();
    return 0;
  }

  ref() {
    super.ref();
    this.#timer?.ref();
  }

  unref() {
    super.unref();
    this.#timer?.unref();
  }

  close() {
    clearTimeout(this.#timer);
    super.close();
  }
}

/** @param {Internal} Real @param {new () => Internal} Simulated */
function delegate(Real, Simulated) {
  const twins = new WeakMap();
  for (const name of ["start", "close", "ref", "unref", "hasRef"]) {
    /** @this {object} @param {unknown[]} args */
    function method(...args) {
      if (!twins.has(this)) twins.set(this, new Simulated());
      return twins.get(this)[name](...(name === "start" ? [this, ...args] : args));
    }
    replace(Real.prototype, { [name]: method });
  }
}

function install() {
  delegate(binding("fs_event_wrap").FSEvent, Watcher);
  delegate(binding("fs").StatWatcher, Poller);
}

module.exports = { install };
