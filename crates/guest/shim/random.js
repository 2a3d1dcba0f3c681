// `Math.random` and the random bytes behind `crypto`, from the seed.

const { binding, internal, replace } = require("./internals.js");
const { later } = require("./loop.js");

let [a, b, c, counter] = [0, 0, 0, 1];

/** Doty-Humphrey's small fast counting generator, with 32 bits. */
function next() {
  const result = (a + b + counter++) | 0;
  [a, b, c] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + result) | 0];
  return result >>> 0;
}

class RandomBytesJob {
  /** @type {(() => void) | undefined} */
  ondone;

  /**
   * @param {number} _mode
   * @param {ArrayBuffer | ArrayBufferView} target
   * @param {number} offset
   * @param {number} size
   */
  constructor(_mode, target, offset, size) {
    this.bytes = ArrayBuffer.isView(target)
      ? new Uint8Array(target.buffer, target.byteOffset + offset, size)
      : new Uint8Array(target, offset, size);
  }

  run() {
    for (let at = 0; at < this.bytes.length; at++) this.bytes[at] = next();
    if (this.ondone) later(() => this.ondone?.());
    return [];
  }
}

/** Node stamps these with the real time. */
function stampUuids() {
  const random = internal("crypto/random");
  const { randomUUIDv7 } = random;
  if (!randomUUIDv7) return;
  random.randomUUIDv7 = (/** @type {unknown} */ options) => {
    const time = Date.now().toString(16).padStart(12, "0");
    return `${time.slice(0, 8)}-${time.slice(8)}${randomUUIDv7(options).slice(13)}`;
  };
}

/** @param {import("./types.d.ts").Hello} hello */
function install({ seed }) {
  [a, b, c] = seed;
  for (let round = 0; round < 12; round++) next();
  Math.random = () => (next() * 2 ** 21 + (next() >>> 11)) / 2 ** 53;
  replace(binding("crypto"), { RandomBytesJob });
  stampUuids();
}

module.exports = { install };
