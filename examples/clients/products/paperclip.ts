// One prompt through one of Paperclip's adapters: node paperclip.ts codex|claude PROMPT PROVIDER
const [name, promptTemplate, command] = process.argv.slice(2);
const { execute } = await (name === "codex"
  ? import("@paperclipai/adapter-codex-local/server")
  : import("@paperclipai/adapter-claude-local/server"));
const result = await execute({
  runId: "run",
  agent: { id: "agent", companyId: "company", name, adapterType: `${name}_local`, adapterConfig: {} },
  runtime: { sessionId: null, sessionParams: null, sessionDisplayId: null, taskKey: null },
  config: {
    engine: "cli",
    command,
    promptTemplate,
    cwd: process.env.HOME,
    env: { OPENAI_API_KEY: "made-up" },
  },
  context: {},
  onLog: async () => {},
});
if (result.exitCode !== 0 || result.errorMessage) throw new Error(result.errorMessage ?? "the run failed");
console.log(result.summary);
