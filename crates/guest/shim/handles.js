// What Node's sockets and child processes hold in the place of libuv's handles.

const { AsyncResource } = require("node:async_hooks");
const { ask, giveUp } = require("./channel.js");
const { binding, callSites } = require("./internals.js");
const loop = require("./loop.js");

/** @typedef {import("./types.d.ts").Internal} Internal */
/** @typedef {import("./types.d.ts").Reply} Reply */

const {
  streamBaseState,
  kReadBytesOrError,
  kArrayBufferOffset,
  kBytesWritten,
  kLastWriteWasAsync,
  kLastWriteErr,
} = binding("stream_wrap");
const { UV_ECANCELED, UV_EOF, UV_EPIPE } = binding("uv");
const READ_SIZE = 64 * 1024;

class Handle {
  resource = new AsyncResource("sessim");
  isReferenced = true;
  isClosed = false;
  keepsAlive = () => this.isReferenced && !this.isClosed;

  getAsyncId() {
    return this.resource.asyncId();
  }

  asyncReset() {
    this.resource = new AsyncResource("sessim");
  }

  ref() {
    this.isReferenced = true;
  }

  unref() {
    this.isReferenced = false;
  }

  hasRef() {
    return this.keepsAlive();
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.isClosed = true;
    if (callback) loop.later(() => callback.call(this));
  }
}

class Stream extends Handle {
  /** The simulator's number for it, once it is open. @type {number | undefined} */
  id;
  /** @type {(bytes?: ArrayBufferLike) => Uint8Array | undefined} */
  onread = () => undefined;
  /** @type {(bytes: Buffer, deliver: (piece: Buffer) => void) => void} */
  divide = (bytes, deliver) => deliver(bytes);
  fd = -1;
  bytesRead = 0;
  bytesWritten = 0;
  writeQueueSize = 0;
  /** How to end each write that is under way, by its id. @type {Map<number, (errno: number) => void>} */
  #writes = new Map();
  #wantsBytes = false;
  #isAsking = false;
  #hasEnded = false;
  /** A read that was under way when Node stopped reading. @type {Reply | undefined} */
  #unclaimed;
  /** @type {Uint8Array | undefined} */
  #userBuffer;

  /** If it were, the HTTP server would read it natively. TLS cannot do without. */
  get isStreamBase() {
    if (callSites().some((site) => /^node:.*tls/.test(site.getFileName() ?? ""))) giveUp("uses TLS");
    return false;
  }

  /** @param {Uint8Array} buffer */
  useUserBuffer(buffer) {
    this.#userBuffer = buffer;
  }

  setBlocking() {
    return 0;
  }

  readStart() {
    this.#wantsBytes = true;
    this.#read();
    return 0;
  }

  readStop() {
    this.#wantsBytes = false;
    return 0;
  }

  #read() {
    if (this.#isAsking || this.#hasEnded || !this.#wantsBytes || this.isClosed) return;
    this.#isAsking = true;
    const take = (/** @type {Reply} */ reply) => this.resource.runInAsyncScope(() => this.#take(reply));
    // The pipes of a child that could not be started are at their end.
    const end = { errno: 0, value: null, bytes: Buffer.alloc(0) };
    const ready = this.id === undefined ? end : this.#unclaimed;
    this.#unclaimed = undefined;
    if (ready) return loop.later(() => take(ready));
    const call = { call: "read", stream: this.id, size: this.#userBuffer?.length ?? READ_SIZE };
    loop.start(call, undefined, take, () => this.#wantsBytes && this.keepsAlive());
  }

  /** @param {Reply} reply */
  #take(reply) {
    this.#isAsking = false;
    if (this.isClosed) return;
    if (!this.#wantsBytes) {
      this.#unclaimed = reply;
    } else if (reply.bytes.length === 0) {
      this.#hasEnded = true;
      streamBaseState[kReadBytesOrError] = reply.errno || UV_EOF;
      this.onread();
    } else {
      try {
        this.divide(reply.bytes, (piece) => this.#deliver(piece));
      } finally {
        this.#read();
      }
    }
  }

  /** @param {Buffer} bytes */
  #deliver(bytes) {
    this.bytesRead += bytes.length;
    this.#userBuffer?.set(bytes);
    streamBaseState[kReadBytesOrError] = bytes.length;
    streamBaseState[kArrayBufferOffset] = bytes.byteOffset;
    const nextBuffer = this.onread(bytes.buffer);
    if (this.#userBuffer && nextBuffer) this.#userBuffer = nextBuffer;
  }

  /**
   * Writes what fits at once, as libuv does, and the rest in the background.
   * @param {Internal} given null from Node 26, which expects to be given a request if the write is pending
   * @param {Uint8Array} bytes
   * @param {unknown} [handle]
   */
  writeBuffer(given, bytes, handle) {
    const request = given ?? { writeStatus: null };
    if (handle) giveUp("sends a socket to another process");
    streamBaseState[kLastWriteWasAsync] = 0;
    if (this.id === undefined) return UV_EPIPE;
    const finish = (/** @type {number} */ errno) => {
      this.#writes.delete(otherwise);
      this.writeQueueSize -= bytes.length;
      request.oncomplete?.(errno);
    };
    const otherwise = loop.expect(({ errno }) => finish(errno));
    const { errno, value: isPending } = ask({ call: "offer", stream: this.id, otherwise }, bytes);
    if (isPending) this.writeQueueSize += bytes.length;
    if (isPending) this.#writes.set(otherwise, finish);
    else loop.forget(otherwise);
    this.bytesWritten += bytes.length;
    streamBaseState[kBytesWritten] = bytes.length;
    streamBaseState[kLastWriteWasAsync] = isPending ? 1 : 0;
    if (kLastWriteErr !== undefined) streamBaseState[kLastWriteErr] = 0;
    return isPending && !given ? request : errno;
  }

  /** @param {Internal} request @param {string} text @param {unknown} [handle] */
  writeUtf8String(request, text, handle) {
    return this.writeBuffer(request, Buffer.from(text), handle);
  }

  /** @param {Internal} request @param {string} text */
  writeLatin1String(request, text) {
    return this.writeBuffer(request, Buffer.from(text, "latin1"));
  }

  /** @param {Internal} request @param {string} text */
  writeAsciiString(request, text) {
    return this.writeLatin1String(request, text);
  }

  /** @param {Internal} request @param {string} text */
  writeUcs2String(request, text) {
    return this.writeBuffer(request, Buffer.from(text, "utf16le"));
  }

  /**
   * @param {Internal} request
   * @param {Internal[]} chunks buffers, or else each chunk followed by its encoding
   * @param {boolean} areBuffers
   */
  writev(request, chunks, areBuffers) {
    const decode = (/** @type {Internal} */ chunk, /** @type {number} */ at) =>
      at % 2 ? [] : [typeof chunk === "string" ? Buffer.from(chunk, chunks[at + 1]) : chunk];
    return this.writeBuffer(request, Buffer.concat(areBuffers ? chunks : chunks.flatMap(decode)));
  }

  /** @param {Internal} request */
  shutdown(request) {
    if (this.id === undefined) loop.later(() => request.oncomplete(0));
    else loop.start({ call: "shutdown", stream: this.id }, undefined, () => request.oncomplete(0));
    return 0;
  }

  /** @param {() => void} [callback] */
  close(callback) {
    // libuv never closes the standard streams.
    if (this.id !== undefined && this.id > 2 && !this.isClosed) ask({ call: "close", handle: this.id });
    // It cancels the writes that are under way before it tells of the close.
    for (const [id, finish] of this.#writes) {
      loop.forget(id);
      loop.later(() => finish(UV_ECANCELED));
    }
    this.#writes.clear();
    super.close(callback);
  }
}

module.exports = { Handle, Stream };
