// Two parts of Paperclip as a subject: sessim run scenarios --subject 'node paperclip-subject.ts'
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../../../packages/sessim/dist/subject.js";

const total = async () => Number(await readFile("workspace/total", "utf8").catch(() => 0));

serve({
  total,
  async merge() {
    const { withDirectoryMergeLock } = await import("@paperclipai/adapter-utils/workspace-restore-merge");
    await withDirectoryMergeLock("workspace", async () => {
      await mkdir("workspace", { recursive: true });
      const before = await total();
      await sleep(200);
      await writeFile("workspace/total", `${before + 1}`);
    });
  },
  async turn({ prompt }) {
    const { execute } = await import("@paperclipai/adapter-codex-local/server");
    const { exitCode, errorMessage, summary } = await execute({
      runId: "run",
      agent: {
        id: "agent",
        companyId: "company",
        name: "codex",
        adapterType: "codex_local",
        adapterConfig: {},
      },
      runtime: { sessionId: null, sessionParams: null, sessionDisplayId: null, taskKey: null },
      config: {
        engine: "cli",
        promptTemplate: prompt,
        cwd: process.env.HOME,
        env: { OPENAI_API_KEY: "made-up" },
      },
      context: {},
      onLog: async () => {},
    });
    if (exitCode !== 0 || errorMessage) throw new Error(errorMessage ?? "the run failed");
    return summary;
  },
});
