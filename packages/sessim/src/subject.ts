import { AssertionError } from "node:assert";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** Serves one kind of request. It gets the step's parameters, and what it returns is the result. */
// biome-ignore lint/suspicious/noExplicitAny: each handler says for itself which parameters it takes
export type Handler = (params: any) => unknown;

function send(message: object): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

/** Tells the scenario that something happened. `expect: { event: { notice: { method } } }` waits for it. */
export function announce(method: string, params: unknown = {}): void {
  send({ method, params });
}

/**
 * States something that must hold under every schedule and every fault. If it does not, the run fails,
 * even if your code would have caught an exception, and whatever the scenario expects.
 */
export function always(holds: unknown, message: string): void {
  if (!holds) announce("assertion/failed", { message });
}

async function answer(handlers: Record<string, Handler>, line: string): Promise<void> {
  const { id, method, params } = JSON.parse(line);
  const handler = Object.hasOwn(handlers, method) ? handlers[method] : undefined;
  if (!handler) {
    const message = `there is no \`${method}\`, only ${Object.keys(handlers).join(", ")}`;
    return send({ id, error: { code: "unknown-method", message } });
  }
  try {
    send({ id, result: (await handler(params)) ?? null });
  } catch (thrown) {
    const { code = "failed", message = String(thrown) } = Object(thrown);
    always(!(thrown instanceof AssertionError), message);
    send({ id, error: { code, message } });
  }
}

/**
 * Makes this program a subject, with one request for each function. Requests run side by side. An exception
 * becomes the error `{ code, message }`, and a failed `node:assert` also counts as a failed {@link always}.
 */
export function serve(handlers: Record<string, Handler>): void {
  // Stdout is for the replies alone.
  console.log = console.info = console.debug = console.error;
  const running = new Set<Promise<void>>();
  createInterface({ input: process.stdin })
    .on("line", (line) => {
      const work = answer(handlers, line).finally(() => running.delete(work));
      running.add(work);
    })
    .on("close", async () => {
      // The code under test may have timers or servers that would keep the process alive.
      await Promise.race([Promise.all(running), sleep(1000)]);
      process.stdout.write("", () => process.exit());
    });
}
