// One prompt through @anthropic-ai/claude-agent-sdk: node claude.ts PROMPT CLAUDE
import { type Options, query, type SDKResultMessage } from "@anthropic-ai/claude-agent-sdk";

const [prompt, pathToClaudeCodeExecutable] = process.argv.slice(2);
const options: Options = {
  pathToClaudeCodeExecutable,
  includePartialMessages: true,
  canUseTool: async (_, updatedInput) => ({ behavior: "allow", updatedInput }),
};
let result: SDKResultMessage | undefined;
for await (const message of query({ prompt, options })) {
  if (message.type === "result") result = message;
}
if (result?.subtype !== "success" || result.is_error) throw new Error("the turn failed");
console.log(result.result);
