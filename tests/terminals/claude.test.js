import assert from "node:assert/strict";
import { test } from "node:test";
import { standIns } from "./terminal.js";

async function ready(terminal) {
  await terminal.shows("? for shortcuts");
  return terminal;
}

test("with -p it prints the reply and exits, also in a terminal", async (t) => {
  const claude = standIns(t, { turns: [{ say: "Hello there" }] }).open("claude", ["-p", "hi"]);
  await claude.shows("Hello there");
  assert.equal((await claude.exit()).exitCode, 0);
});

test("a pasted prompt waits for Enter, and reaches the model whole", async (t) => {
  const claude = await ready(standIns(t, { otherwise: "echo" }).open("claude"));
  assert.ok(claude.modes.bracketedPasteMode);
  claude.paste("one\rtwo 🌍\rthree\rfour");
  await claude.shows("❯ [Pasted text #1 +3 lines]");
  assert.doesNotMatch(claude.screen(), /●/);
  claude.type("\r");
  await claude.shows(/● one\n {2}two 🌍 ?\n {2}three\n {2}four\n\n✻ Baked/);
});

test("a reply streams, Escape interrupts it, and the next prompt works", async (t) => {
  const turns = [[{ say: "Counting" }, "stall", { say: " never" }], { say: "Next \x1b[2Jone" }];
  const claude = await ready(standIns(t, { turns }).open("claude"));
  claude.type("count\r");
  await claude.shows(/● Counting[\s\S]*esc to interrupt/);
  claude.type("\x1b");
  await claude.shows(/● Counting\n\n∷ Interrupted[\s\S]*\? for shortcuts/);
  claude.type("again\r");
  await claude.shows(/Counting[\s\S]*● Next {2}\[2Jone/);
});

test("a permission and a question are dialogs", async (t) => {
  const turns = [
    [{ shell: "make" }, { ask: { question: "Tea?", options: ["Green", "Black"] } }, "echo-result"],
  ];
  const claude = standIns(t, { turns }).open("claude", ["go"]);
  await claude.shows(/make\n Do you want to proceed\?\n ❯ 1\. Yes/);
  claude.type("1");
  await claude.shows("2. Black");
  claude.type("\x1b[B\r");
  await claude.shows('● Your questions have been answered: "Tea?"="Black"');
});

test("Ctrl-C twice ends it, and the session can be resumed", async (t) => {
  const fakes = standIns(t, { turns: [{ say: "First" }, { say: "Second" }] });
  const claude = fakes.open("claude", ["hello"]);
  await claude.shows("✻ Baked");
  claude.type("\x03");
  await claude.shows("ctrl+c again to exit");
  claude.type("\x03");
  await claude.shows(/claude --resume [-0-9a-f]{36}/);
  assert.equal((await claude.exit()).exitCode, 0);

  const resumed = await ready(fakes.open("claude", /--resume \S+/.exec(claude.screen())[0].split(" ")));
  resumed.type("more\r");
  await resumed.shows(/● First[\s\S]*● Second/);
});
