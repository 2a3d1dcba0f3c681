// Sends each call of Node's file binding to the simulated disk, unless it only reads the real one.

const { dirname, resolve } = require("node:path");
const { ask, giveUp, state } = require("./channel.js");
const { descriptors } = require("./descriptors.js");
const { operations } = require("./file-operations.js");
const { binding, replace } = require("./internals.js");
const loop = require("./loop.js");
const { isProcessFile } = require("./process-files.js");
const { completeInOrder, resolveInOrder } = require("./real-work.js");

/** @typedef {import("./types.d.ts").Internal} Internal */
/** @typedef {import("./types.d.ts").Steps} Steps */
/** @typedef {import("./types.d.ts").Reply} Reply */

const native = binding("fs");
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = binding("constants").fs;

const CHANGES =
  `writeFileUtf8 rename unlink rmdir rmSync mkdir mkdtemp symlink link copyFile chmod utimes lutimes
  chown lchown`.split(/\s+/);
const LISTS = ["readdir", "readdirRecursive", "opendir", "opendirSync"];
/** Which arguments are paths or descriptors, if not the first alone. @type {Record<string, number[]>} */
const TARGETS = { rename: [0, 1], link: [0, 1], copyFile: [0, 1], symlink: [1] };
/** The system call that an error names, if not the function. @type {Record<string, string>} */
const SYSCALLS = {
  ...{ readdir: "scandir", readdirRecursive: "scandir", opendirSync: "opendir", rmSync: "rm" },
  ...{
    readFileUtf8: "open",
    writeFileUtf8: "open",
    copyFile: "copyfile",
    utimes: "utime",
    lutimes: "lutime",
  },
  ...{ readBuffers: "read", writeBuffer: "write", writeBuffers: "write", writeString: "write" },
};
const SIMULATED_DEVICES = /^\/dev\/(null|stdin|stdout|stderr)$/;
/** What tells of real processes or of real time. */
const LIVE_FILES =
  /^\/proc\/(self\/(statm|task|fd|environ)|stat$|loadavg|meminfo|sys\/kernel\/random\/uuid)|^\/dev\/(u?random|tty|pts|ptmx|fd)/;

/** The functions of the binding that are simulated, or that only read. */
const KNOWN = [
  ...Object.keys(operations),
  ...`openFileHandle internalModuleReadJSON getFormatOfExtensionlessFile legacyMainResolve FSReqCallback FileHandle StatWatcher
    cpSyncCheckPaths cpSyncOverrideFile cpSyncCopyDir CpDirJob ReadFileJob WriteFileJob`.split(/\s+/),
];

let root = "";

/** @param {string} path */
function isSimulated(path) {
  const isUnder = (/** @type {string} */ top) => path === top || path.startsWith(`${top}/`);
  return isUnder(root) || state.shadowed.some(isUnder);
}

/** @param {string} name @param {Internal[]} args @param {string} path */
function needsSimulator(name, args, path) {
  const opens = name === "open" || name === "readFileUtf8";
  if (isProcessFile(path)) return true;
  if (LIVE_FILES.test(path)) giveUp(`uses ${path}, which tells of the real machine`);
  if (isSimulated(path) || CHANGES.includes(name) || (opens && SIMULATED_DEVICES.test(path))) return true;
  if (LISTS.includes(name)) return state.shadowed.some((changed) => dirname(changed) === path);
  return opens && Boolean(args[1] & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC));
}

/**
 * The kernel takes `..` and a last slash by what is on the disk, which `resolve` does not.
 * @param {string} name
 * @param {string} given
 */
function absolute(name, given) {
  const resolved = resolve(given);
  const whole = given.startsWith("/") ? given : `${process.cwd()}/${given}`;
  const staysInRoot =
    [whole, resolved].every((path) => path.startsWith(`${root}/`)) && !whole.startsWith(`${root}/..`);
  return name !== "mkdir" && staysInRoot && /\/\.\.(\/|$)|\/$/.test(whole) ? whole : resolved;
}

/** The error that Node would give. @param {unknown} errno @param {string} name @param {Internal[]} args */
function errorOf(errno, name, args) {
  if (typeof errno !== "number") return errno;
  const [code, meaning] = binding("uv").getErrorMap().get(errno) ?? ["UNKNOWN", "unknown error"];
  const given = args.slice(0, name in TARGETS ? 2 : 1).filter((arg) => typeof arg !== "number");
  const hasOpened = name === "readFileUtf8" && code === "EISDIR";
  const [syscall, paths] = hasOpened ? ["read", []] : [SYSCALLS[name] ?? name, given.map(String)];
  const shown = paths.map((path) => ` '${path}'`).join(" ->");
  const named = Object.fromEntries(paths.map((path, at) => [at ? "dest" : "path", path]));
  return Object.assign(new Error(`${code}: ${meaning}, ${syscall}${shown}`), { errno, code, syscall }, named);
}

/** @param {Steps} steps @param {Reply} [reply] */
function advance(steps, reply) {
  return reply?.errno ? steps.throw(reply.errno) : steps.next(/** @type {Reply} */ (reply));
}

/** @param {Steps} steps */
function runNow(steps) {
  let step = advance(steps);
  while (!step.done) step = advance(steps, ask(...step.value));
  return step.value;
}

/**
 * @param {Steps} steps
 * @param {(error: unknown, value?: unknown) => void} finish
 * @param {Reply} [reply]
 */
function runInBackground(steps, finish, reply) {
  const end = (/** @type {unknown} */ error, /** @type {unknown} */ value) =>
    reply ? finish(error, value) : loop.later(() => finish(error, value));
  let step;
  try {
    step = advance(steps, reply);
  } catch (error) {
    return end(error, undefined);
  }
  if (step.done) return end(null, step.value);
  loop.start(step.value[0], step.value[1], (next) => runInBackground(steps, finish, next));
}

/** @param {Internal} arg */
function isRequest(arg) {
  return arg === native.kUsePromises || arg instanceof native.FSReqCallback;
}

/** @param {(...args: unknown[]) => Internal} real @param {unknown} self @param {Internal[]} args */
function runReal(real, self, args) {
  const request = args.find(isRequest);
  if (typeof request === "object") completeInOrder(request, "oncomplete");
  const result = Reflect.apply(real, self, args);
  return result instanceof Promise ? resolveInOrder(result) : result;
}

/** @param {string} name @param {Internal[]} args @param {Steps} steps */
function runSimulated(name, args, steps) {
  const request = args.find(isRequest);
  if (request === native.kUsePromises) {
    return new Promise((fulfil, reject) =>
      runInBackground(steps, (error, value) => (error ? reject(errorOf(error, name, args)) : fulfil(value))),
    );
  }
  if (request) {
    return runInBackground(steps, (error, value) => {
      if (error) request.oncomplete(errorOf(error, name, args));
      else request.oncomplete(null, ...(value === undefined ? [] : [value]));
    });
  }
  try {
    return runNow(steps);
  } catch (error) {
    throw errorOf(error, name, args);
  }
}

/** @returns {Steps} */
function* noSuchFile() {
  yield* [];
  throw binding("uv").UV_ENOENT;
}

/**
 * @param {string} name
 * @param {(...args: unknown[]) => unknown} real
 * @param {(...args: Internal[]) => Steps} operation
 */
function route(name, real, operation) {
  /** @this {unknown} @param {Internal[]} args */
  return function (...args) {
    // Some versions of Node pass the binding itself first.
    const skipped = args[0] === native ? args.splice(0, 1) : [];
    if (name === "mkdtemp" && !String(args[0]).endsWith("XXXXXX")) args[0] = `${args[0]}XXXXXX`;
    const targets = [...args];
    let isForSimulator = false;
    for (const at of TARGETS[name] ?? [0]) {
      const given = args[at];
      if (typeof given === "number") {
        targets[at] = descriptors.get(given) ?? given;
        isForSimulator ||= descriptors.has(given);
      } else if (typeof given === "string" || given instanceof Uint8Array) {
        if (given.length === 0 && CHANGES.includes(name)) return runSimulated(name, args, noSuchFile());
        targets[at] = given.length
          ? absolute(name, Buffer.from(/** @type {Internal} */ (given)).toString())
          : "";
        isForSimulator ||= needsSimulator(name, args, targets[at]);
      }
    }
    // The name that it gives starts as the template was written.
    if (name === "mkdtemp") targets.unshift(String(args[0]));
    if (isForSimulator) return runSimulated(name, args, operation(...targets));
    const isAbsolute = typeof args[0] !== "string" || args[0].startsWith("/");
    return runReal(real, this, [...skipped, ...(isAbsolute ? args : targets)]);
  };
}

/** @param {Internal[]} args @returns {Steps} */
function* openFileHandle(...args) {
  const fd = yield* operations.open(...args);
  return { fd, getAsyncId: () => 0, releaseFD: () => fd, close: () => native.close(fd, native.kUsePromises) };
}

/** @param {Internal} prototype @param {string[]} names */
function orderMethods(prototype, names) {
  for (const name of names) {
    const real = prototype[name];
    prototype[name] = function (/** @type {unknown[]} */ ...args) {
      return runReal(real, this, args);
    };
  }
}

/** @param {import("./types.d.ts").Hello} hello */
function install(hello) {
  root = hello.root;
  for (const target of [native, binding("fs_dir")]) {
    for (const [name, operation] of Object.entries(operations)) {
      if (target[name]) replace(target, { [name]: route(name, target[name], operation) });
    }
  }
  replace(native, { openFileHandle: route("open", native.openFileHandle, openFileHandle) });
  orderMethods(native.FileHandle.prototype, ["close"]);
  orderMethods(binding("fs_dir").DirHandle.prototype, ["read", "close"]);
  require("./file-shortcuts.js").install();
}

module.exports = { KNOWN, install, isSimulated };
