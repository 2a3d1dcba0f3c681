// The fake model, as the vendors' own clients see it. Each test's prompt picks a turn of script.yaml.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, describe, test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

const server = spawn(
  process.env.SESSIM,
  ["fake", "model", "--script", `${import.meta.dirname}/script.yaml`],
  {
    stdio: ["ignore", "pipe", "inherit"],
  },
);
after(() => server.kill());
const { url } = JSON.parse(await once(server.stdout, "data"));

const model = "fake-model";
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "made-up", maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: url, apiKey: "made-up", maxRetries: 0 });
const google = new GoogleGenAI({ apiKey: "made-up", httpOptions: { baseUrl: url } });

const PNG = "iVBORw0KGgo=";
const text = { type: "string" };
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const TOOLS = { bash: object({ command: text }), read_file: object({ path: text }) };

// Each API behind one face. `ask` gives the reply's text, calls and usage, and the conversation with that reply.
const APIS = {
  responses: {
    user: (content) => ({ role: "user", content }),
    withImage: (text) => ({
      role: "user",
      content: [
        { type: "input_text", text },
        { type: "input_image", image_url: `data:image/png;base64,${PNG}` },
      ],
    }),
    result: (call, output) => ({ type: "function_call_output", call_id: call.id, output }),
    async ask(input, { isStreamed, tools = {}, system }) {
      tools = Object.entries(tools).map(([name, parameters]) => ({ type: "function", name, parameters }));
      const body = { model, input, tools, instructions: system };
      const reply = await (isStreamed
        ? openai.responses.stream(body).finalResponse()
        : openai.responses.create(body));
      const calls = reply.output.filter((item) => item.type === "function_call");
      return {
        text: reply.output.flatMap((item) => item.content ?? []).reduce((all, part) => all + part.text, ""),
        calls: calls.map((call) => ({
          id: call.call_id,
          name: call.name,
          input: JSON.parse(call.arguments),
        })),
        isAtLimit: reply.incomplete_details?.reason === "max_output_tokens",
        tokens: reply.usage.input_tokens,
        history: [...input, ...reply.output],
      };
    },
    signedOut: { status: 401, code: "invalid_api_key" },
  },
  chat: {
    user: (content) => ({ role: "user", content }),
    withImage: (text) => ({
      role: "user",
      content: [
        { type: "text", text },
        { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } },
      ],
    }),
    result: (call, content) => ({ role: "tool", tool_call_id: call.id, content }),
    async ask(messages, { isStreamed, tools = {}, system = "" }) {
      tools = Object.entries(tools).map(([name, parameters]) => ({
        type: "function",
        function: { name, parameters },
      }));
      const body = { model, messages: [{ role: "system", content: system }, ...messages], tools };
      const { completions } = openai.chat;
      const reply = await (isStreamed
        ? completions.stream(body).finalChatCompletion()
        : completions.create(body));
      const { message, finish_reason } = reply.choices[0];
      const calls = message.tool_calls ?? [];
      return {
        text: message.content ?? "",
        calls: calls.map(({ id, function: call }) => ({
          id,
          name: call.name,
          input: JSON.parse(call.arguments),
        })),
        isAtLimit: finish_reason === "length",
        tokens: reply.usage.prompt_tokens,
        history: [...messages, message],
      };
    },
    signedOut: { status: 401, code: "invalid_api_key" },
  },
  messages: {
    user: (content) => ({ role: "user", content }),
    withImage: (text) => ({
      role: "user",
      content: [
        { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } },
        { type: "text", text },
      ],
    }),
    result: (call, content) => ({
      role: "user",
      content: [{ type: "tool_result", tool_use_id: call.id, content }],
    }),
    async ask(messages, { isStreamed, tools = {}, system }) {
      tools = Object.entries(tools).map(([name, input_schema]) => ({ name, input_schema }));
      const body = { model, max_tokens: 100, messages, tools, system };
      const reply = await (isStreamed
        ? anthropic.messages.stream(body).finalMessage()
        : anthropic.messages.create(body));
      return {
        text: reply.content.reduce((all, block) => all + (block.text ?? ""), ""),
        calls: reply.content.filter((block) => block.type === "tool_use"),
        isAtLimit: reply.stop_reason === "max_tokens",
        tokens: reply.usage.input_tokens,
        history: [...messages, { role: "assistant", content: reply.content }],
      };
    },
    signedOut: {
      status: 401,
      error: { type: "error", error: { type: "authentication_error", message: "Sign in" } },
    },
  },
  gemini: {
    user: (text) => ({ role: "user", parts: [{ text }] }),
    withImage: (text) => ({
      role: "user",
      parts: [{ text }, { inlineData: { mimeType: "image/png", data: PNG } }],
    }),
    result: ({ id, name }, output) => ({
      role: "user",
      parts: [{ functionResponse: { id, name, response: { output } } }],
    }),
    async ask(contents, { isStreamed, tools = {}, system }) {
      const functionDeclarations = Object.entries(tools).map(([name, parameters]) => ({ name, parameters }));
      const body = {
        model,
        contents,
        config: { systemInstruction: system, tools: [{ functionDeclarations }] },
      };
      const { models } = google;
      const pieces = isStreamed
        ? await Array.fromAsync(await models.generateContentStream(body))
        : [await models.generateContent(body)];
      const parts = pieces.flatMap((piece) => piece.candidates[0].content.parts);
      const calls = parts.flatMap((part) => part.functionCall ?? []);
      return {
        text: parts.reduce((all, part) => all + (part.thought ? "" : (part.text ?? "")), ""),
        calls: calls.map(({ id, name, args }) => ({ id, name, input: args })),
        isAtLimit: pieces.at(-1).candidates[0].finishReason === "MAX_TOKENS",
        tokens: pieces.at(-1).usageMetadata.promptTokenCount,
        history: [...contents, { role: "model", parts }],
      };
    },
    signedOut: { status: 401, message: /UNAUTHENTICATED/ },
  },
};

for (const [name, api] of Object.entries(APIS)) {
  for (const isStreamed of [true, false]) {
    describe(`${name}, ${isStreamed ? "streamed" : "whole"}`, () => {
      const send = (messages, options) => api.ask(messages, { isStreamed, ...options });
      const say = (prompt, options) => send([api.user(`${prompt} ${name} ${isStreamed}`)], options);

      test("text, an empty reply and a limit", async () => {
        assert.equal((await say("[words]")).text, "Café ☕ is open.");
        assert.equal((await say("[nothing]")).text, "");
        assert.equal((await say("[limit]")).isAtLimit, true);
      });

      test("parallel calls, whose results may come in any order", async () => {
        const { calls, history } = await say("[parallel]", { tools: TOOLS });
        assert.deepEqual(
          calls.map(({ name, input }) => ({ [name]: input })),
          [{ bash: { command: "ls" } }, { read_file: { path: "a.txt" } }],
        );
        const results = [api.result(calls[1], "read"), api.result(calls[0], "listed")];
        assert.equal((await send([...history, ...results], { tools: TOOLS })).text, "listed\nread");
      });

      test("an attachment reaches the model", async () => {
        assert.equal((await send([api.withImage("[attachments]")])).text, "image/png, 8 bytes");
      });

      test("errors are the API's own, also in mid-stream", async () => {
        await assert.rejects(say("[signed out]"), api.signedOut);
        // Google's client can read the error only if it comes in a read of its own.
        await assert.rejects(say("[breaks]"), /It broke|Incomplete JSON segment/);
        await assert.rejects(say("[cut]"));
        await assert.rejects(say("[overflow]"), /exceeds the context window/);
        assert.equal((await say("[overflow]")).text, "Shorter");
      });

      test("a turn goes on after its conversation is compacted", async () => {
        const { calls, history, tokens } = await say("[full]", { tools: TOOLS });
        assert.equal(tokens, 990_000);
        const request = api.user("You are performing a CONTEXT CHECKPOINT COMPACTION.");
        const summary = await send([...history, api.result(calls[0], "listed"), request]);
        const resumption = api.user(`Another language model started to solve this problem. ${summary.text}`);
        assert.equal((await send([resumption], { tools: TOOLS })).text, "Compacted");
      });

      test("only a request for a title is kept from the script", async () => {
        const answer = async (system) => (await say("[words]", { system })).text;
        for (const system of [
          "Write a short title for this conversation.",
          "Given the following chat, suggest a title.",
          "You generate session titles.",
          "Generate a title (five words) for the user's message.",
        ]) {
          assert.equal(await answer(system), "A session");
        }
        for (const system of [
          "You are entitled to chat.",
          "Give each section a title.",
          "The session's title is X.",
          "Create a title slide for this session.",
          "You are a chat bot that gives the title of a song.",
          "You are a coding agent. Create a title for each pull request.",
          "Write a title for the commit message.",
          "You are a blog title generator.",
        ]) {
          assert.equal(await answer(system), "Café ☕ is open.");
        }
      });
    });
  }
}

test("a call fits the schema of its tool", async () => {
  const { chat } = APIS;
  const input = async (tools) => (await chat.ask([chat.user("[shell]")], { tools })).calls[0].input;
  assert.deepEqual(await input({ bash: object({ command: text, description: text }, ["command"]) }), {
    command: "ls",
  });
  assert.deepEqual(
    await input({ bash: object({ cmd: text, description: text, timeout: { type: ["number", "null"] } }) }),
    {
      cmd: "ls",
      description: "As the script says",
      timeout: null,
    },
  );
  assert.deepEqual(await input({ shell: object({ command: { type: "array", items: text } }) }), {
    command: ["sh", "-c", "ls"],
  });
  assert.deepEqual(await input({ bash: object({ line: text }) }), { line: "ls" });
  assert.deepEqual(await input({ bash: object({ folder: text, line: text }, ["line"]) }), { line: "ls" });
});

test("a request may name an earlier response or its items", async () => {
  const tools = [{ type: "function", name: "bash", parameters: TOOLS.bash }];
  const first = await openai.responses.stream({ model, input: "[shell]", tools }).finalResponse();
  const result = { type: "function_call_output", call_id: first.output[0].call_id, output: "listed" };
  const next = (body) => openai.responses.create({ model, tools, input: [result], ...body });
  assert.equal((await next({ previous_response_id: first.id })).output_text, "listed");
  const input = [
    { role: "user", content: "[shell]" },
    { type: "item_reference", id: first.output[0].id },
    result,
  ];
  assert.equal((await next({ input })).output_text, "listed");
  assert.equal((await openai.responses.retrieve(first.id)).output[0].name, "bash");
  await assert.rejects(next({ previous_response_id: "resp_unknown" }), { status: 400 });
});

test("the vendors' own tool loops reach the end of a turn", async () => {
  const run = ({ command }) => `ran ${command}`;
  const messages = () => [{ role: "user", content: "[shell]" }];
  for (const stream of [false, true]) {
    const bash = { name: "bash", parameters: TOOLS.bash, parse: JSON.parse, function: run };
    const tools = [{ type: "function", function: bash }];
    const chat = openai.chat.completions.runTools({ model, stream, messages: messages(), tools });
    assert.equal(await chat.finalContent(), "ran ls");

    // This one leaves the conversation and the tools with the server, as a thread.
    const runner = anthropic.beta.messages.toolRunner({
      model,
      stream,
      max_tokens: 100,
      messages: messages(),
      tools: [betaTool({ name: "bash", description: "", inputSchema: TOOLS.bash, run })],
    });
    assert.equal((await runner.runUntilDone()).content[0].text, "ran ls");
  }
  const thread = { type: "continue", previous_message_id: "msg_unknown" };
  await assert.rejects(
    anthropic.beta.messages.create({ model, max_tokens: 100, messages: messages(), thread }),
    ({ error }) => error.error.details.error_code === "thread_not_found",
  );
});

test("custom tools and namespaces are called as Codex offers them", async () => {
  const ask = async (input, tools) =>
    (await openai.responses.stream({ model, input, tools }).finalResponse()).output[0];
  const patch = await ask("[write]", [{ type: "custom", name: "apply_patch" }]);
  assert.equal(patch.input, "*** Begin Patch\n*** Add File: a.txt\n+one\n*** End Patch");

  const members = ["spawn_agent", "wait_agent"].map((name) => ({ type: "function", name }));
  const tools = [{ type: "namespace", name: "agents", tools: members }];
  const spawn = await ask("[subagent]", tools);
  assert.deepEqual([spawn.namespace, spawn.arguments], ["agents", '{"message":"Count them"}']);
  assert.equal((await ask("Count them", tools)).content[0].text, "Seven");
  const spawned = { type: "function_call_output", call_id: spawn.call_id, output: '{"agent_id":"a"}' };
  const wait = await ask([{ role: "user", content: "[subagent]" }, spawn, spawned], tools);
  assert.deepEqual([wait.name, wait.arguments], ["wait_agent", '{"targets":["a"]}']);
});

test("a subagent that the provider refuses takes no later prompt", async () => {
  const { chat } = APIS;
  const { calls, history } = await chat.ask([chat.user("[subagent] in vain")], {});
  assert.equal(
    (await chat.ask([...history, chat.result(calls[0], "No such tool")], {})).text,
    "No such tool",
  );
  assert.equal((await chat.ask([chat.user("Count them")], {})).text, "Count them");
});

test("a refusal says when to retry, and the retry stays in its turn", async () => {
  const ask = () => APIS.messages.ask([APIS.messages.user("[busy]")], {});
  const { headers } = await ask().catch((error) => error);
  assert.deepEqual([headers.get("retry-after"), headers.get("retry-after-ms")], ["2", "1500"]);
  assert.equal((await ask()).text, "At last");
});

test("each vendor lists models", async () => {
  const [byOpenAi] = await Array.fromAsync(openai.models.list());
  const [byAnthropic] = await Array.fromAsync(anthropic.models.list());
  const [byGoogle] = await Array.fromAsync(await google.models.list());
  assert.deepEqual([byOpenAi.id, byAnthropic.display_name, byGoogle.name], [model, model, `models/${model}`]);
  assert.equal((await openai.models.retrieve("any")).id, "any");
  await assert.rejects(anthropic.get("/v1/unknown"), /not_found_error/);
});

test("each vendor counts more tokens in a longer text", async () => {
  const counters = [
    async (input) => (await openai.responses.inputTokens.count({ model, input })).input_tokens,
    async (content) =>
      (await anthropic.messages.countTokens({ model, messages: [{ role: "user", content }] })).input_tokens,
    async (contents) => (await google.models.countTokens({ model, contents })).totalTokens,
  ];
  for (const count of counters) {
    assert.equal((await count("word".repeat(101))) - (await count("word")), 100);
  }
});
