import { expect, test } from "vitest";
import { OpenCodeSession } from "../src/opencode.ts";
import { fakesFor } from "./fixture.ts";

test("QUEUE-4: a prompt that interrupts the turn is sent again once, and the other is not", async () => {
  const fakes = await fakesFor({ turns: [{ when: "Second", do: { say: "Done" } }], otherwise: ["stall"] });
  const answerTo = (id: string) =>
    fakes.message("provider", ({ event }) => event?.properties.info?.parentID === id);
  const timeout = Promise.withResolvers<() => void>();
  const session = await OpenCodeSession.open(fakes.env, timeout.resolve);
  await session.send("A", "First");
  await answerTo("msg_A");
  await session.send("B", "Second");

  (await timeout.promise)();
  await answerTo("msg_B");
  await session.close();

  const calls = fakes.sent("opencode").filter(({ path }) => path.startsWith("/session/"));
  const second = { messageID: "msg_B", parts: [{ text: "Second" }] };
  expect(calls.map(({ path, body }) => [path.split("/").pop(), body])).toMatchObject([
    ["prompt_async", { messageID: "msg_A" }],
    ["prompt_async", second],
    ["abort", {}],
    ["prompt_async", second],
  ]);
});
