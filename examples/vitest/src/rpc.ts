import { type ChildProcessByStdio, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { lines } from "./lines.ts";

/** JSON-RPC over a child's stdio. A notification is emitted under its method's name. */
export class Rpc extends EventEmitter {
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #exited: Promise<unknown>;
  /** Rejects once no more messages will come. */
  readonly #lost: Promise<never>;
  #lastId = 0;

  constructor(command: string, args: string[], env: NodeJS.ProcessEnv) {
    super();
    this.#child = spawn(command, args, { env, stdio: ["pipe", "pipe", "inherit"] });
    this.#exited = once(this.#child, "exit");
    // A failed write shows as the end of the provider's output.
    this.#child.stdin.on("error", () => {});
    this.#lost = this.#read();
    this.#lost.catch(() => {});
  }

  request<Result>(method: string, params: object): Promise<Result> {
    const [id, reply] = [++this.#lastId, Promise.withResolvers<unknown>()];
    this.#waiting.set(id, reply);
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return Promise.race([reply.promise, this.#lost]) as Promise<Result>;
  }

  async notification<Params>(method: string): Promise<Params> {
    const [params] = await Promise.race([once(this, method), this.#lost]);
    return params;
  }

  async close(): Promise<void> {
    this.#child.kill();
    await this.#exited;
  }

  async #read(): Promise<never> {
    for await (const line of lines(this.#child.stdout)) {
      const { id, method, params, result, error } = JSON.parse(line);
      if (method === undefined && error) this.#waiting.get(id)?.reject(new Error(error.message));
      else if (method === undefined) this.#waiting.get(id)?.resolve(result);
      else if (method !== "error") this.emit(method, params);
    }
    throw new Error("the provider is gone");
  }
}
