// The only file of the shim that Node reads from disk. The others come down the channel, so that
// stack traces name them the same way in every run.
"use strict";

const { readSync } = require("node:fs");
const { compileFunction } = require("node:vm");

/** @param {number} size */
function readExactly(size) {
  const bytes = Buffer.allocUnsafe(size);
  for (let at = 0; at < size; ) {
    const count = readSync(0, bytes, at, size - at, null);
    if (count === 0) process.exit(1);
    at += count;
  }
  return bytes;
}

function boot() {
  const { sources, hello } = JSON.parse(readExactly(readExactly(8).readUInt32LE(0)).toString());
  /** @type {Map<string, { exports: any }>} */
  const loaded = new Map();
  /** @param {string} name */
  function load(name) {
    if (!name.startsWith("./")) return require(name);
    let module = loaded.get(name);
    if (!module) {
      module = { exports: {} };
      loaded.set(name, module);
      const filename = `sessim:${name.slice(2)}`;
      compileFunction(sources[name.slice(2)], ["require", "module"], { filename })(load, module);
    }
    return module.exports;
  }
  load("./main.js").install(hello);
}

// Node also preloads this file in the thread that runs module hooks. By then the shim has removed this variable.
if (process.env.SESSIM_GUEST_BOOT) boot();
