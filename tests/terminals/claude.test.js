import assert from "node:assert/strict";
import { test } from "node:test";
import { standIns } from "./terminal.js";

test("with -p it prints the reply and exits, also in a terminal", async (t) => {
  const claude = standIns(t, { turns: [{ say: "Hello there" }] }).open("claude", ["-p", "hi"]);
  await claude.shows("Hello there");
  assert.equal((await claude.exit()).exitCode, 0);
});
