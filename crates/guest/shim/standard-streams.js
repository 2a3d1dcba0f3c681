// Node picks the class of a standard stream by what the real descriptor is. For the guest, those are a socket
// and two files. Where the simulated one is a pipe or a terminal, the stream is made here, as Node would make it.

const { ask, giveUp } = require("./channel.js");
const { Stream } = require("./handles.js");
const { binding, replace } = require("./internals.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

class TTY extends Stream {
  /** @param {number} fd */
  constructor(fd) {
    super();
    if (!binding("tty_wrap").isTTY(fd)) giveUp("opens a terminal that is not one of its standard streams");
    [this.fd, this.id] = [fd, fd];
  }

  /** @param {number[]} out */
  getWindowSize(out) {
    const { errno, value } = ask({ call: "own-terminal", stream: this.fd });
    Object.assign(out, value);
    return errno;
  }

  /** @param {boolean | number} mode */
  setRawMode(mode) {
    return ask({ call: "own-terminal", stream: this.fd, raw: Boolean(mode) }).errno;
  }
}

/** @param {number} fd @param {string} kind */
function makeOutput(fd, kind) {
  const handle = kind === "pipe" && Object.assign(new (binding("pipe_wrap").Pipe)(), { fd, id: fd });
  /** @type {Internal} */
  const stream = handle
    ? new (require("node:net").Socket)(/** @type {Internal} */ ({ handle, readable: false, writable: true }))
    : new (require("node:tty").WriteStream)(fd);
  if (!handle) process.on("SIGWINCH", () => stream._refreshSize());
  return Object.assign(stream, {
    fd,
    _type: handle ? "pipe" : "tty",
    _isStdio: true,
    destroySoon: stream.destroy,
    // It can fail, but it is never closed.
    _destroy(/** @type {unknown} */ error, /** @type {(error: unknown) => void} */ done) {
      done(error);
      stream._undestroy();
      if (!stream._writableState.emitClose) process.nextTick(() => stream.emit("close"));
    },
  });
}

function makeKeyboard() {
  /** @type {Internal} */
  const stream = new (require("node:tty").ReadStream)(0);
  // A paused stdin must not keep the process alive.
  const stopReading = () => {
    if (!stream._handle?.reading || stream.readableFlowing) return;
    stream._handle.reading = stream._readableState.reading = false;
    stream._handle.readStop();
  };
  return Object.assign(stream, { fd: 0 }).on("pause", () => process.nextTick(stopReading));
}

/** @param {import("./types.d.ts").Hello} hello */
function install({ streams }) {
  replace(binding("tty_wrap"), { TTY, isTTY: (/** @type {number} */ fd) => streams[fd] === "terminal" });
  for (const [fd, name] of ["stdin", "stdout", "stderr"].entries()) {
    if (streams[fd] === "file" || (fd === 0 && streams[fd] === "pipe")) continue;
    /** @type {unknown} */
    let stream;
    const get = () => {
      stream ??= fd === 0 ? makeKeyboard() : makeOutput(fd, streams[fd]);
      return stream;
    };
    Object.defineProperty(process, name, { get, enumerable: true, configurable: true });
  }
}

module.exports = { install };
