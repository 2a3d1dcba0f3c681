import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { standIns } from "./terminal.js";

const READY = "Ask Codex to do anything";

async function prompt(codex, text) {
  await codex.shows(READY);
  codex.paste(text);
  await codex.shows(`› ${text}`);
  codex.type("\r");
}

for (const generation of ["inline", "full-screen"]) {
  test(`${generation}: it takes a paste, streams, and stops at Escape`, async (t) => {
    const turns = [[{ say: "One\nTwo" }, "stall"], { say: "Back again" }];
    const codex = standIns(t, { turns, tui: { generation } }).open("codex");
    await prompt(codex, "Count");
    assert.ok(codex.modes.bracketedPasteMode);
    await codex.shows(/^• One\s+Two\s+• Working/m);
    codex.type("\x1b");
    await codex.shows("Conversation interrupted");
    assert.ok(!codex.screen().includes("^["), "the terminal echoed the key");
    await prompt(codex, "Go on");
    await codex.shows("• Back again");
    codex.type("\x04");
    assert.equal((await codex.exit()).exitCode, 0);
  });
}

test("a command waits for its dialog, where Escape cancels the turn", async (t) => {
  const codex = standIns(t, { otherwise: [{ shell: "make" }, { say: "Built" }] }).open("codex", ["Build"]);
  await codex.shows("Would you like to run the following command?");
  codex.type("\x1b");
  await codex.shows(/You canceled the request to run make\s+■ Conversation interrupted/);
  await prompt(codex, "Try again");
  await codex.shows("1. Yes, proceed (y)");
  codex.type("y");
  await codex.shows(/• Ran make\s+• Built/);
});

test("it offers an update and asks for trust, and remembers both answers", async (t) => {
  const { home, cwd, open } = standIns(t, { otherwise: "echo" });
  mkdirSync(join(cwd, ".git"));
  mkdirSync(join(home, ".codex"));
  writeFileSync(join(home, ".codex/auth.json"), '{"OPENAI_API_KEY":"made-up"}');
  writeFileSync(join(home, ".codex/version.json"), '{"latest_version":"1.0.0"}');
  const codex = open("codex");
  await codex.shows("Update available");
  codex.paste("A prompt that is lost");
  codex.type("\x1b[B\x1b[B\r");
  await codex.shows("Trust this folder?");
  codex.type("\r");
  await codex.shows(READY);
  assert.ok(!codex.screen().includes("is lost"));
  assert.match(readFileSync(join(home, ".codex/config.toml"), "utf8"), /trust_level = "trusted"/);
  await open("codex", ["At once"]).shows("• At once");
});

test("Escape, Escape, Enter goes back a prompt, in a new rollout that a resume finds", async (t) => {
  const { home, open } = standIns(t, { otherwise: "echo" });
  const codex = open("codex", ["Tea"]);
  await codex.shows("• Tea");
  await prompt(codex, "Coffee");
  await codex.shows(/• Coffee\s+› Ask/);
  codex.type("\x1b");
  await codex.shows("esc again to edit previous message");
  codex.type("\x1b");
  await codex.shows("↵ rewind");
  codex.type("\r");
  await codex.shows(/• Tea\s+› Coffee\s+gpt-fake/);
  codex.type(" with milk\r");
  await codex.shows(/• Coffee with milk\s+› Ask/);
  await codex.end();

  const files = readdirSync(join(home, ".codex/sessions"), { recursive: true });
  assert.equal(files.filter((name) => /-[0-9a-f-]{36}_[0-9a-f-]{36}\.jsonl$/.test(name)).length, 1);
  await open("codex", ["resume", "--last"]).shows(/• Tea\s+› Coffee with milk\s+• Coffee with milk/);
});
