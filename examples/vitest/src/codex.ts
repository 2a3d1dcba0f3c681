import { Rpc } from "./rpc.ts";

interface Thread {
  id: string;
  turns: unknown[];
}

/** One Codex thread, in an app-server of its own. */
export class CodexSession {
  readonly #rpc: Rpc;
  readonly thread: Thread;

  private constructor(rpc: Rpc, thread: Thread) {
    this.#rpc = rpc;
    this.thread = thread;
  }

  /** Starts a thread, or restores the one named. */
  static async open(env: NodeJS.ProcessEnv, threadId?: string): Promise<CodexSession> {
    const rpc = new Rpc("codex", ["app-server"], env);
    await rpc.request("initialize", { clientInfo: { name: "example", version: "1" } });
    // Without `excludeTurns` the whole history comes back in one message, whatever its size.
    const { thread } = threadId
      ? await rpc.request<{ thread: Thread }>("thread/resume", { threadId, excludeTurns: true })
      : await rpc.request<{ thread: Thread }>("thread/start", {});
    return new CodexSession(rpc, thread);
  }

  async read(): Promise<Thread> {
    return (await this.#rpc.request<{ thread: Thread }>("thread/read", { threadId: this.thread.id })).thread;
  }

  /** Gives the turn's final status. */
  async prompt(text: string): Promise<string> {
    const [{ turn }] = await Promise.all([
      this.#rpc.notification<{ turn: { status: string } }>("turn/completed"),
      this.#rpc.request("turn/start", { threadId: this.thread.id, input: [{ type: "text", text }] }),
    ]);
    return turn.status;
  }

  close(): Promise<void> {
    return this.#rpc.close();
  }
}
