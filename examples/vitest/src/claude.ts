import { spawn } from "node:child_process";
import { lines } from "./lines.ts";

interface Result {
  is_error: boolean;
  num_turns: number;
  session_id: string;
  result?: string;
}

/** A conversation with Claude Code, resumed for each prompt. */
export class ClaudeChat {
  readonly notices: string[] = [];
  readonly #env: NodeJS.ProcessEnv;
  #sessionId: string | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  async prompt(text: string): Promise<string> {
    let result = await this.#run(text);
    if (this.#sessionId && result.is_error && result.num_turns === 0) {
      this.notices.push("The earlier conversation is gone, so this is a new one.");
      this.#sessionId = undefined;
      result = await this.#run(text);
    }
    if (result.is_error) throw new Error(result.result ?? "the turn failed");
    this.#sessionId = result.session_id;
    return result.result ?? "";
  }

  async #run(text: string): Promise<Result> {
    const resume = this.#sessionId ? ["--resume", this.#sessionId] : [];
    const args = ["-p", "--output-format", "stream-json", "--verbose", ...resume, "--", text];
    const claude = spawn("claude", args, { env: this.#env, stdio: ["ignore", "pipe", "ignore"] });
    for await (const line of lines(claude.stdout)) {
      const message = JSON.parse(line);
      if (message.type === "result") return message;
    }
    throw new Error("Claude Code ended without a result");
  }
}
