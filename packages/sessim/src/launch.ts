import type { Socket } from "node:net";
import type { Action, Entry, Fault } from "./types.js";

export interface Order {
  faults?: Fault[];
  do?: Action[];
  start?: boolean;
}

type Report = Entry | { done: number; error?: string };

/** The steering connection of one running stand-in. */
export class Launch {
  readonly #socket: Socket;
  readonly #unacknowledged = new Map<number, (error?: string) => void>();
  #lastId = 0;
  #pid: number | undefined;
  /** Resolves once the process is gone. */
  readonly ended: Promise<void>;
  running = true;

  constructor(socket: Socket, onEntry: (entry: Entry) => void) {
    this.#socket = socket;
    let partial = "";
    // Not `readline`, which also ends a line at U+2028.
    socket.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const report: Report = JSON.parse(line);
        if ("done" in report) {
          this.#unacknowledged.get(report.done)?.(report.error);
          this.#unacknowledged.delete(report.done);
        } else {
          this.#pid ??= report.pid;
          onEntry(report);
        }
      }
    });
    // A killed stand-in resets the connection, and `close` follows.
    socket.on("error", () => {});
    this.ended = new Promise((resolve) => {
      socket.on("close", () => {
        this.running = false;
        for (const settle of this.#unacknowledged.values()) settle();
        resolve();
      });
    });
  }

  /** Resolves once the order has been carried out, or the stand-in has ended. */
  order(order: Order): Promise<void> {
    if (!this.running) return Promise.resolve();
    const id = ++this.#lastId;
    this.#socket.write(`${JSON.stringify({ id, ...order })}\n`);
    return new Promise((resolve, reject) => {
      this.#unacknowledged.set(id, (error) => (error ? reject(new Error(`sessim: ${error}`)) : resolve()));
    });
  }

  /** Uses a signal where it can, since a stand-in that is stuck in a write takes no orders. */
  kill(): void {
    try {
      if (this.#pid) process.kill(this.#pid, "SIGKILL");
      else void this.order({ do: [{ kill: "KILL" }] });
    } catch {
      // It ended by itself just now.
    }
  }
}
