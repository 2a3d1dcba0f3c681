import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { lines } from "./lines.ts";

interface Prompt {
  messageID: string;
  parts: { id: string; type: "text"; text: string }[];
}

interface Event {
  type: string;
  properties: { info?: { role?: string; parentID?: string; error?: { name: string } } };
}

/** Calls `expire` when a prompt has waited long enough. A test passes its own clock. */
export type Patience = (expire: () => void) => void;

/** An OpenCode session in which a prompt that waits too long interrupts the running turn. */
export class OpenCodeSession {
  readonly #server: ChildProcess;
  readonly #url: string;
  readonly #patience: Patience;
  /** Prompts that no assistant message has answered yet. */
  readonly #waiting = new Map<string, Prompt>();
  #path = "";
  #busy = false;
  /** An abort forgets OpenCode's queue, so what waited is sent again once the abort is over. */
  #abort: "none" | "sent" | "reported" = "none";

  private constructor(server: ChildProcess, url: string, patience: Patience) {
    this.#server = server;
    this.#url = url;
    this.#patience = patience;
  }

  static async open(env: NodeJS.ProcessEnv, patience: Patience): Promise<OpenCodeSession> {
    const server = spawn("opencode", ["serve", "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
    for await (const line of lines(server.stdout.iterator({ destroyOnReturn: false }))) {
      const url = /listening on (\S+)/.exec(line)?.[1];
      if (url) return new OpenCodeSession(server, url, patience).#connect();
    }
    throw new Error("OpenCode did not start");
  }

  async send(id: string, text: string): Promise<void> {
    const prompt: Prompt = { messageID: `msg_${id}`, parts: [{ id: `prt_${id}`, type: "text", text }] };
    const mustWait = this.#busy;
    this.#busy = true;
    this.#waiting.set(prompt.messageID, prompt);
    await this.#post(`${this.#path}/prompt_async`, prompt);
    if (mustWait) this.#patience(() => void this.#interruptFor(prompt));
  }

  async close(): Promise<void> {
    this.#server.kill();
    await once(this.#server, "exit");
  }

  async #connect(): Promise<this> {
    const { body } = await fetch(`${this.#url}/event`);
    if (!body) throw new Error("OpenCode has no event stream");
    const session = (await (await this.#post("/session", {})).json()) as { id: string };
    this.#path = `/session/${session.id}`;
    // The stream breaks when `close` stops the server.
    this.#listen(body).catch(() => {});
    return this;
  }

  async #listen(stream: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const line of lines(stream)) {
      if (line.startsWith("data:")) await this.#hear(JSON.parse(line.slice(5)));
    }
  }

  async #hear({ type, properties: { info } }: Event): Promise<void> {
    if (type === "message.updated" && info?.role === "assistant") {
      this.#waiting.delete(info.parentID ?? "");
      if (this.#abort === "sent" && info.error?.name === "MessageAbortedError") this.#abort = "reported";
    } else if (type === "session.idle" && this.#abort === "reported") {
      // An abort brings two idle events. A prompt sent after the first would be aborted too.
      this.#abort = "none";
      for (const prompt of [...this.#waiting.values()])
        await this.#post(`${this.#path}/prompt_async`, prompt);
    } else if (type === "session.idle" && this.#abort === "none") {
      this.#busy = false;
    }
  }

  async #interruptFor(prompt: Prompt): Promise<void> {
    if (this.#abort === "none" && this.#waiting.has(prompt.messageID)) {
      this.#abort = "sent";
      await this.#post(`${this.#path}/abort`, {});
    }
  }

  async #post(path: string, body: object): Promise<Response> {
    const headers = { "content-type": "application/json" };
    const response = await fetch(this.#url + path, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${response.status}`);
    return response;
  }
}
