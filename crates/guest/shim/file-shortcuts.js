// Newer versions of Node do some whole jobs natively, such as copying a folder or writing a file. Here they
// are taken apart again, into the operations that the simulator knows.

const { join } = require("node:path");
const { giveUp } = require("./channel.js");
const { binding, quietly, replace } = require("./internals.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

/** @type {Internal} */
const fs = require("node:fs");
const native = binding("fs");

/** With a filter, Node copies entry by entry. */
const filter = () => true;

/** @param {string} from @param {string} to @param {boolean} dereference @param {boolean} isRecursive */
function checkCopy(from, to, dereference, isRecursive) {
  const stat = dereference ? fs.statSync : fs.lstatSync;
  const [source, target] = [stat(from), stat(to, { throwIfNoEntry: false })];
  const refuse = (/** @type {string} */ code, /** @type {string} */ message) => {
    throw Object.assign(new Error(message), { code });
  };
  if (source.isDirectory() && !isRecursive) refuse("ERR_FS_EISDIR", `Recursive option not enabled: ${from}`);
  if (target && source.isDirectory() !== target.isDirectory()) {
    const code = source.isDirectory() ? "ERR_FS_CP_DIR_TO_NON_DIR" : "ERR_FS_CP_NON_DIR_TO_DIR";
    refuse(code, `Cannot overwrite ${to} with ${from}`);
  }
  if (join(to, "/").startsWith(join(from, "/")))
    refuse("ERR_FS_CP_EINVAL", `Cannot copy ${from} into itself`);
  if (!target) fs.mkdirSync(join(to, ".."), { recursive: true });
}

/** @param {Internal[]} flags */
function copyOptions([force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps]) {
  return { force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps, recursive: true, filter };
}

function replaceCopying() {
  replace(native, {
    cpSyncCheckPaths: checkCopy,
    cpSyncCopyDir: (
      /** @type {string} */ from,
      /** @type {string} */ to,
      /** @type {unknown[]} */ ...flags
    ) => fs.cpSync(from, to, copyOptions(flags)),
    cpSyncOverrideFile: (/** @type {string} */ from, /** @type {string} */ to) => {
      fs.unlinkSync(to);
      fs.copyFileSync(from, to);
    },
  });
}

/**
 * A class like Node's native jobs, whose `work` ends by calling `done`.
 * @param {(done: (...results: unknown[]) => void, ...args: Internal[]) => void} work
 */
function job(work) {
  return class {
    /** @type {(...results: unknown[]) => void} */
    ondone = () => {};

    /** @param {unknown[]} args */
    constructor(...args) {
      this.run = () => void work((...results) => this.ondone(...results), ...args);
    }
  };
}

/**
 * Has `fs[name]` open its file first, since with a descriptor it takes no shortcut.
 * @param {string} name
 * @param {string} usualFlag
 */
function openFirst(name, usualFlag) {
  const real = fs[name];
  fs[name] = (/** @type {unknown} */ path, /** @type {Internal[]} */ ...rest) => {
    if (typeof path === "number" || typeof rest.at(-1) !== "function") return real(path, ...rest);
    const callback = rest.pop();
    const options = rest[name === "writeFile" ? 1 : 0];
    fs.open(
      path,
      options?.flag ?? usualFlag,
      options?.mode,
      (/** @type {unknown} */ error, /** @type {number} */ fd) => {
        if (error) return callback(error);
        real(fd, ...rest, (/** @type {unknown[]} */ ...results) => fs.close(fd, () => callback(...results)));
      },
    );
  };
}

function replaceJobs() {
  for (const Job of [native.ReadFileJob, native.WriteFileJob]) {
    Job.prototype.run = () => giveUp("reads or writes a file in a way that sessim does not simulate");
  }
  openFirst("readFile", "r");
  openFirst("writeFile", "w");
  const { readFile, writeFile, cp } = fs;
  replace(native, {
    ReadFileJob: job((done, path, flag) =>
      readFile(path, { flag }, (/** @type {unknown} */ error, /** @type {Buffer} */ bytes) =>
        done(error, bytes, -1),
      ),
    ),
    WriteFileJob: job((done, path, flag, mode, bytes) => writeFile(path, bytes, { flag, mode }, done)),
    CpDirJob: job((done, from, to, ...flags) => cp(from, to, copyOptions(flags), done)),
  });
}

/** Node 20's loader keeps the native function, and offers this way to replace it. */
function replaceModuleStat() {
  quietly(() => Reflect.set(require("node:module"), "_stat", native.internalModuleStat));
}

function install() {
  if (native.internalModuleReadJSON) replaceModuleStat();
  if (native.cpSyncCheckPaths) replaceCopying();
  if (native.ReadFileJob) replaceJobs();
}

module.exports = { install };
