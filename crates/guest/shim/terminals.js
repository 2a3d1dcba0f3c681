// A stand-in for the package node-pty, whose own code is a native addon, on the simulator's terminals.

const { EventEmitter } = require("node:events");
const Module = require("node:module");
const { resolve } = require("node:path");
const { ask } = require("./channel.js");
const { binding } = require("./internals.js");
const loop = require("./loop.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

/** The entry point of node-pty, or of one of its prebuilt forks. */
const ENTRY_POINT = /\/node_modules\/(@[^/]+\/)?node-pty(-prebuilt[^/]*)?\/(lib\/)?index\.js$/;

class Terminal extends EventEmitter {
  #decoder = new TextDecoder();
  /** @type {Buffer[]} */
  #keys = [];
  #isPaused = false;
  #isReading = false;
  #hasEnded = false;

  /** @param {string} file @param {string[]} args @param {Internal} options */
  constructor(
    file,
    args = [],
    { name = "", cols = 80, rows = 24, cwd = ".", env = process.env, encoding } = {},
  ) {
    super();
    const variables = { ...env, TERM: name || env.TERM || "xterm", PWD: resolve(cwd) };
    const texts = Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, `${value}`]));
    const launch = { file, args, cwd: resolve(cwd), env: texts, stdio: [], detached: false };
    const { errno, value } = ask({ call: "open-terminal", launch, size: [cols, rows] });
    if (errno) throw new Error(`cannot start ${file}: ${binding("uv").errname(errno)}`);
    Object.assign(this, { process: file, cols, rows });
    /** @type {number} */
    this.pid = value.pid;
    /** @type {number} */
    this.terminal = value.terminal;
    this.givesText = encoding !== null;
    this.#read();
  }

  #read() {
    if (this.#isPaused || this.#isReading || this.#hasEnded) return;
    this.#isReading = true;
    const call = { call: "watch-terminal", terminal: this.terminal };
    loop.start(call, undefined, ({ bytes, value: status }) => {
      [this.#isReading, this.#hasEnded] = [false, bytes.length === 0];
      const signal = binding("constants").os.signals[`SIG${status?.signal}`] ?? 0;
      if (this.#hasEnded) this.emit("exit", status?.code ?? 0, signal);
      else this.emit("data", this.givesText ? this.#decoder.decode(bytes, { stream: true }) : bytes);
      this.#read();
    });
  }

  /** @param {string} event @param {(...args: Internal[]) => void} listener */
  #subscribe(event, listener) {
    this.on(event, listener);
    return { dispose: () => void this.off(event, listener) };
  }

  /** @param {(data: string) => void} listener */
  onData = (listener) => this.#subscribe("data", listener);

  /** @param {(status: { exitCode: number, signal: number }) => void} listener */
  onExit = (listener) => this.#subscribe("exit", (exitCode, signal) => listener({ exitCode, signal }));

  /** @param {string | Buffer} keys */
  write(keys) {
    this.#keys.push(Buffer.from(keys));
    if (this.#keys.length === 1) this.#type();
  }

  /** One write at a time, or the seed would choose their order. */
  #type() {
    loop.start({ call: "type", terminal: this.terminal }, this.#keys[0], () => {
      this.#keys.shift();
      if (this.#keys.length > 0) this.#type();
    });
  }

  /** @param {number} cols @param {number} rows */
  resize(cols, rows) {
    Object.assign(this, { cols, rows });
    ask({ call: "resize", terminal: this.terminal, size: [cols, rows] });
  }

  clear() {}

  pause() {
    this.#isPaused = true;
  }

  resume() {
    this.#isPaused = false;
    this.#read();
  }

  kill(signal = "SIGHUP") {
    if (!this.#hasEnded) ask({ call: "kill", pid: this.pid, signal: signal.slice(3) });
  }

  destroy() {
    this.kill();
  }
}

function install() {
  const { prototype } = /** @type {Internal} */ (Module);
  const { load } = prototype;
  /** @type {(file: string, args?: string[], options?: object) => Terminal} */
  const spawn = (file, args, options) => new Terminal(file, args, options);
  prototype.load = function (/** @type {string} */ filename, /** @type {unknown[]} */ ...rest) {
    if (!ENTRY_POINT.test(filename)) return load.call(this, filename, ...rest);
    Object.assign(this, { filename, loaded: true, exports: { spawn, fork: spawn, createTerminal: spawn } });
  };
}

module.exports = { install };
