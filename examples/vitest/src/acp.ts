import { Rpc } from "./rpc.ts";

interface Update {
  sessionUpdate: string;
  content?: { text?: string };
}

/** A conversation with an ACP agent that outlives the agent's process. */
export class Conversation {
  readonly transcript: string[] = [];
  readonly #env: NodeJS.ProcessEnv;
  #sessionId: string | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  /** Starts the agent for one prompt. */
  async prompt(text: string): Promise<void> {
    const agent = new Rpc("acp-agent", [], this.#env);
    try {
      await agent.request("initialize", { protocolVersion: 1 });
      const place = { cwd: process.cwd(), mcpServers: [] };
      if (this.#sessionId) await agent.request("session/load", { ...place, sessionId: this.#sessionId });
      else this.#sessionId = (await agent.request<{ sessionId: string }>("session/new", place)).sessionId;

      // Only now: updates that came during the load were history, which the transcript has.
      let reply = "";
      agent.on("session/update", ({ update }: { update: Update }) => {
        if (update.sessionUpdate === "agent_message_chunk") reply += update.content?.text ?? "";
      });
      await agent.request("session/prompt", { sessionId: this.#sessionId, prompt: [{ type: "text", text }] });
      this.transcript.push(`user: ${text}`, `agent: ${reply}`);
    } finally {
      await agent.close();
    }
  }
}
