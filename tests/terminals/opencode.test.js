import assert from "node:assert/strict";
import { test } from "node:test";
import { standIns } from "./terminal.js";

test("with no command it starts no server, and says what it lacks", async (t) => {
  const opencode = standIns(t).open("opencode");
  await opencode.shows("does not implement OpenCode's terminal");
  assert.equal((await opencode.exit()).exitCode, 1);
});
