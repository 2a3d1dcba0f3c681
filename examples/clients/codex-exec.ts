// One prompt through @openai/codex-sdk: node codex-exec.ts PROMPT CODEX
import { Codex } from "@openai/codex-sdk";

const [prompt, codexPathOverride] = process.argv.slice(2);
const turn = await new Codex({ codexPathOverride }).startThread().run(prompt);
console.log(turn.finalResponse);
