// Puts the simulator in the place of the operating system, before the guest's own code runs.

const { syncBuiltinESMExports } = require("node:module");
const channel = require("./channel.js");

const MAJOR_MIN = 20;
const MAJOR_MAX = 26;

/** @param {import("./types.d.ts").Hello} hello */
function install(hello) {
  Object.assign(channel.state, { wall: hello.wall, booted: hello.booted, shadowed: hello.shadowed });
  const major = Number.parseInt(process.versions.node, 10);
  if (major < MAJOR_MIN || major > MAJOR_MAX) {
    channel.giveUp(`runs on Node ${major}, and only ${MAJOR_MIN} to ${MAJOR_MAX} can be guests`);
  }
  // Node's modules keep what they find in a binding when they load, so bindings are replaced first.
  require("./loop.js").install();
  require("./clock.js").install();
  require("./random.js").install(hello);
  require("./real-work.js").install();
  require("./network.js").install(hello);
  require("./children.js").install();
  require("./file-routing.js").install(hello);
  require("./watchers.js").install();
  require("./standard-streams.js").install(hello);
  require("./own-process.js").install(hello);
  require("./terminals.js").install();
  require("./escapes.js").install();
  syncBuiltinESMExports();
}

module.exports = { install };
