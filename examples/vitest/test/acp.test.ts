import { join } from "node:path";
import { expect, test } from "vitest";
import { Conversation } from "../src/acp.ts";
import { fakesFor } from "./fixture.ts";

const script = join(import.meta.dirname, "../../scripts/FIELD-20.yaml");

test("FIELD-20: history that is replayed by a load is not stored again", async () => {
  const fakes = await fakesFor(script);
  const conversation = new Conversation(fakes.env);

  for (const text of ["one", "two", "three"]) await conversation.prompt(text);

  const replayed = fakes
    .journal("acp-agent")
    .filter(({ json }) => json?.params?.update?.content?.text === "one");
  expect(replayed.map(({ launch }) => launch)).toEqual([1, 2, 2, 3, 3]);
  expect(conversation.transcript).toEqual(
    ["one", "two", "three"].flatMap((text) => [`user: ${text}`, `agent: ${text}`]),
  );
});

test("output for the turn that arrives while its end is held is part of the reply", async () => {
  const fakes = await fakesFor(script);
  const conversation = new Conversation(fakes.env);
  const turnEnd = await fakes.hold({ "reply-to": { method: "session/prompt" } });

  const prompted = conversation.prompt("one");
  const { params } = await fakes.message("host", ({ method }) => method === "session/prompt");
  await turnEnd.reached;
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: " more" } };
  await fakes.emit({
    jsonrpc: "2.0",
    method: "session/update",
    params: { sessionId: params.sessionId, update },
  });
  await turnEnd.release();
  await prompted;

  expect(conversation.transcript).toEqual(["user: one", "agent: one more"]);
});
