import { join } from "node:path";
import { expect, test } from "vitest";
import { ClaudeChat } from "../src/claude.ts";
import { fakesFor } from "./fixture.ts";

test("FIELD-21: a pruned session is resumed once, and then forgotten", async () => {
  const fakes = await fakesFor(join(import.meta.dirname, "../../scripts/FIELD-21.yaml"));
  const chat = new ClaudeChat(fakes.env);

  expect(await chat.prompt("Hello")).toBe("First answer.");
  expect(await chat.prompt("Still there?")).toBe("Fresh answer.");

  const commands = fakes.journal("claude").flatMap(({ command }) => (command ? [command] : []));
  expect(commands.map((command) => command.includes("--resume"))).toEqual([false, true, false]);
  expect(chat.notices).toHaveLength(1);
});
