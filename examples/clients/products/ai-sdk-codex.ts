// One prompt through ai-sdk-provider-codex-cli: node ai-sdk-codex.ts PROMPT CODEX
import { generateText } from "ai";
import { createCodexAppServer } from "ai-sdk-provider-codex-cli";

const [prompt, codexPath] = process.argv.slice(2);
const codex = createCodexAppServer({ defaultSettings: { codexPath } });
try {
  const { text, finishReason } = await generateText({ model: codex("gpt-fake"), prompt, maxRetries: 0 });
  if (finishReason !== "stop") throw new Error(`the turn ended with ${finishReason}`);
  console.log(text);
} finally {
  await codex.close();
}
