// Starting and signalling processes.

const { resolve } = require("node:path");
const { ask, giveUp } = require("./channel.js");
const { descriptors } = require("./descriptors.js");
const { Handle } = require("./handles.js");
const { binding, replace } = require("./internals.js");
const loop = require("./loop.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

const { signals } = binding("constants").os;

/** The name of a signal without `SIG`, or null for the signal 0. @param {number} number */
function signalName(number) {
  return number
    ? (Object.keys(signals)
        .find((name) => signals[name] === number)
        ?.slice(3) ?? `${number}`)
    : null;
}

/** Where one of a child's streams leads. @param {Internal} stdio @param {number} fd */
function destination(stdio, fd) {
  if (stdio.ipc) return "ipc";
  if (stdio.type === "ignore") return "ignore";
  if (fd > 2) return giveUp(`gives a child the descriptor ${fd}`);
  if (stdio.type === "pipe" || stdio.type === "overlapped") return "pipe";
  const descriptor = descriptors.get(stdio.fd);
  if (descriptor?.stream !== undefined) return { stream: descriptor.stream };
  if (descriptor?.file !== undefined) return { file: descriptor.file };
  if (descriptor?.path === "/dev/null") return "ignore";
  return giveUp("gives a child a socket, a pipe of another child, or a real file as a standard stream");
}

/** @param {Internal} options */
function describe({ file, args, cwd, envPairs, stdio, detached }) {
  const split = (/** @type {string} */ pair) => [pair.split("=", 1)[0], pair.slice(pair.indexOf("=") + 1)];
  return {
    file,
    args: args?.slice(1).map(String) ?? [],
    cwd: resolve(cwd || "."),
    env: envPairs ? Object.fromEntries(envPairs.map(split)) : { ...process.env },
    stdio: stdio.map(destination),
    detached: Boolean(detached),
  };
}

/** The pids, and as negative numbers the groups, of children whose exit Node has not been told of. */
const unreaped = new Set();

/** A child that has ended is a zombie until then, and takes any signal. @param {number} pid @param {number} signal */
function kill(pid, signal) {
  const { errno } = ask({ call: "kill", pid: Number(pid), signal: signalName(signal) });
  return errno === binding("uv").UV_ESRCH && unreaped.has(Number(pid)) ? 0 : errno;
}

class Process extends Handle {
  /** @type {number | undefined} */
  pid;
  /** @type {number | undefined} */
  #child;
  /** @type {(code: number, signal: string) => void} */
  onexit = () => {};

  /** Node 26 passes the options one by one. @param {Internal[]} given */
  spawn(...given) {
    const [file, args, cwd, envPairs, stdio, flags] = given;
    const detached = flags & binding("process_wrap").constants?.kProcessFlagDetached;
    const options = given.length === 1 ? given[0] : { file, args, cwd, envPairs, stdio, detached };
    const { errno, value } = ask({ call: "spawn", launch: describe(options) });
    if (errno) return errno;
    [this.pid, this.#child] = [value.pid, value.child];
    for (const [fd, { handle }] of options.stdio.entries()) {
      if (handle) handle.id = value.streams[fd];
    }
    const names = options.detached ? [value.pid, -value.pid] : [value.pid];
    for (const name of names) unreaped.add(name);
    const finish = (/** @type {import("./types.d.ts").Reply} */ { value: { code, signal } }) => {
      for (const name of names) unreaped.delete(name);
      if (!this.isClosed) this.onexit(code ?? 0, signal ? `SIG${signal}` : "");
    };
    loop.start({ call: "wait", child: value.child }, undefined, finish, this.keepsAlive);
    return 0;
  }

  /** @param {number} signal */
  kill(signal) {
    if (this.#child === undefined) return binding("uv").UV_ESRCH;
    return ask({ call: "signal", child: this.#child, signal: signalName(signal) }).errno;
  }
}

/** @param {Internal} options */
function spawnSync(options) {
  const { timeout, killSignal = signals.SIGTERM, maxBuffer, stdio } = options;
  const limits = {
    timeout: timeout || null,
    room: maxBuffer ? Math.floor(maxBuffer) : null,
    signal: signalName(killSignal),
  };
  const { errno, value, bytes } = ask({ call: "run", launch: describe(options), ...limits }, stdio[0].input);
  if (errno) return { error: errno, status: null, signal: null, output: null, pid: 0 };
  const printed = [null, bytes.subarray(0, value.stdoutSize), bytes.subarray(value.stdoutSize)];
  return {
    ...(value.error ? { error: value.error } : {}),
    status: value.status.code ?? null,
    signal: value.status.signal ? `SIG${value.status.signal}` : null,
    output: printed.map((output, fd) => (stdio[fd].type === "pipe" ? output : null)),
    pid: value.pid,
  };
}

function install() {
  replace(binding("process_wrap"), { Process });
  replace(binding("spawn_sync"), { spawn: spawnSync });
  replace(process, { _kill: kill });
}

module.exports = { install, signalName };
