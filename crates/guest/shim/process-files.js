// What `/proc` says of the simulated processes. None of them has used the processor or the disk.

const { giveUp, state } = require("./channel.js");
const { binding } = require("./internals.js");

/** @typedef {{ pid: number, parent: number, group: number, session: number, started: number, name: string, args: string[] }} Row */
/** @template [T=unknown] @typedef {import("./types.d.ts").Steps<T>} Steps */

const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const PROCESS_PATH = /^\/proc\/(\d+|self(?=\/(?:stat|status|cmdline|comm|io)$))(?:\/(.*))?$/;

/** @type {Record<string, (process: Row) => string>} */
const FILES = {
  stat({ pid, name, parent, group, session, started }) {
    const ticks = Math.floor((started - state.booted) / 10);
    return `${pid} (${name}) S ${parent} ${group} ${session} 0 -1 ${"0 ".repeat(9)}20 0 1 0 ${ticks}${" 0".repeat(30)}\n`;
  },
  status: ({ name, pid, parent }) => `Name:\t${name}\nState:\tS (sleeping)\nPid:\t${pid}\nPPid:\t${parent}\n`,
  cmdline: ({ name, args }) => `${[name, ...args].join("\0")}\0`,
  comm: ({ name }) => `${name}\n`,
  io: () => "rchar: 0\nwchar: 0\nread_bytes: 0\nwrite_bytes: 0\n",
};

const secondsSinceBoot = () => (state.wall - state.booted) / 1000;

/** @param {string} path */
function isProcessFile(path) {
  return path === "/proc" || path === "/proc/uptime" || path === BOOT_ID || PROCESS_PATH.test(path);
}

/** The text of a file, or `undefined` for a folder. @param {string} path @returns {Steps<string | undefined>} */
function* contents(path) {
  if (path === BOOT_ID) return `${(yield [{ call: "boot-id" }]).value}\n`;
  const [, who, name] = PROCESS_PATH.exec(path) ?? [];
  if (!who) return path === "/proc" ? undefined : `${secondsSinceBoot().toFixed(2)} 0.00\n`;
  const [row] = (yield [{ call: "table", pid: who === "self" ? process.pid : Number(who) % 2 ** 32 }]).value;
  if (!row) throw binding("uv").UV_ENOENT;
  if (name && !Object.hasOwn(FILES, name)) giveUp(`uses ${path}, which is not simulated`);
  return name ? FILES[name](row) : undefined;
}

/** @param {string} path @returns {Steps<{ name: string, mode: number }[]>} */
function* entries(path) {
  if (path !== "/proc") giveUp(`lists ${path}, which is not simulated`);
  const mode = binding("constants").fs.S_IFDIR | 0o555;
  return (yield [{ call: "table" }]).value.map((/** @type {Row} */ { pid }) => ({ name: `${pid}`, mode }));
}

module.exports = { contents, entries, isProcessFile, secondsSinceBoot };
