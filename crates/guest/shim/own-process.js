// What the guest knows of its own process and of the machine.

const fs = require("node:fs");
const { ask } = require("./channel.js");
const { signalName } = require("./children.js");
const { Handle } = require("./handles.js");
const { binding, replace } = require("./internals.js");

const MiB = 2 ** 20;

/** Node listens through this. The loop emits the signal's event itself. */
class Signal extends Handle {
  /** @type {string | null} */
  #signal = null;

  /** @param {number} signal */
  start(signal) {
    this.#signal = signalName(signal);
    return ask({ call: "trap", signal: this.#signal, on: true }).errno;
  }

  close() {
    ask({ call: "trap", signal: this.#signal, on: false });
  }
}

/** @param {string} first */
function simulateDirectory(first) {
  let directory = first;
  replace(process, {
    cwd: () => directory,
    chdir(/** @type {string} */ path) {
      try {
        fs.opendirSync(path).closeSync();
      } catch (error) {
        throw Object.assign(/** @type {Error} */ (error), { syscall: "chdir" });
      }
      directory = fs.realpathSync(path);
    },
  });
}

function simulateUmask() {
  let mask = 0o022;
  replace(process, {
    umask(/** @type {number | string} */ given = mask) {
      const previous = mask;
      mask = (typeof given === "string" ? Number.parseInt(given, 8) : given) & 0o777;
      return previous;
    },
  });
}

/** Node's own reads the real disk. @param {import("node:fs").PathLike} file */
function loadEnvFile(file = ".env") {
  const variables = require("node:util").parseEnv(fs.readFileSync(file, "utf8"));
  for (const [key, value] of Object.entries(variables)) process.env[key] ??= value;
}

/** Figures that differ from run to run are fixed. */
function simulateMachine() {
  const usage = { rss: 64 * MiB, heapTotal: 32 * MiB, heapUsed: 16 * MiB, external: MiB, arrayBuffers: MiB };
  replace(process, {
    memoryUsage: Object.assign(() => ({ ...usage }), { rss: () => usage.rss }),
    cpuUsage: () => ({ user: 0, system: 0 }),
    availableMemory: () => 4096 * MiB,
  });
  replace(binding("process_methods"), { resourceUsage: (/** @type {Float64Array} */ out) => out.fill(0) });
  replace(binding("os"), {
    getHostname: () => ask({ call: "hostname" }).value,
    getLoadAvg: (/** @type {Float64Array} */ out) => out.fill(0),
    getFreeMem: () => 4096 * MiB,
    getTotalMem: () => 8192 * MiB,
    getAvailableParallelism: () => 2,
    getCPUs: () => [0, 1].flatMap(() => ["simulated", 3000, 0, 0, 0, 0, 0]),
    getInterfaceAddresses: () => ["lo", "127.0.0.1", "255.0.0.0", "IPv4", "00:00:00:00:00:00", true, -1],
  });
}

/** @param {import("./types.d.ts").Hello} hello */
function install({ pid, cwd, env, ownOptions, ipc, envFiles }) {
  delete process.env.SESSIM_GUEST_BOOT;
  Object.assign(process.env, env);
  process.execArgv.splice(0, ownOptions);
  replace(process, { pid, abort: () => ask({ call: "kill", pid, signal: "ABRT" }) });
  Object.defineProperty(process, "ppid", { get: () => ask({ call: "parent" }).value });
  replace(binding("signal_wrap"), { Signal });
  simulateDirectory(cwd);
  simulateUmask();
  simulateMachine();
  replace(process, { loadEnvFile });
  // The last file wins, and the environment wins over all.
  for (const file of envFiles.toReversed()) loadEnvFile(file);
  if (ipc !== null) {
    const { NODE_CHANNEL_FD: fd, NODE_CHANNEL_SERIALIZATION_MODE: mode = "json" } = process.env;
    delete process.env.NODE_CHANNEL_FD;
    delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
    Reflect.get(require("node:child_process"), "_forkChild")(Number(fd), mode);
  }
}

module.exports = { install };
