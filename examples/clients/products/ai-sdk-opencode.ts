// One prompt through ai-sdk-provider-opencode-sdk, which finds `opencode` on PATH: node ai-sdk-opencode.ts PROMPT
import { streamText } from "ai";
import { createOpencode } from "ai-sdk-provider-opencode-sdk";

const opencode = createOpencode();
try {
  const turn = streamText({ model: opencode("fake/model"), prompt: process.argv[2], maxRetries: 0 });
  const [text, finishReason] = await Promise.all([turn.text, turn.finishReason]);
  if (finishReason !== "stop") throw new Error(`the turn ended with ${finishReason}`);
  console.log(text);
} finally {
  await opencode.dispose();
}
