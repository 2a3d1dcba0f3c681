import { execFile } from "node:child_process";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CodexSession } from "../src/codex.ts";
import { FRAME_LIMIT } from "../src/lines.ts";
import { runInSandbox } from "../src/sandbox.ts";
import { fakesFor } from "./fixture.ts";

test("FRAME-3: a thread whose history grew past the frame limit is restored", async () => {
  const fakes = await fakesFor({
    turns: [{ when: "essay", do: { say: { $repeat: "word ", size: "5MiB" } } }],
  });
  const first = await CodexSession.open(fakes.env);
  await first.prompt("Hello");
  await first.close();
  // The user carries on in a terminal while the host is not running.
  const resume = ["exec", "resume", first.thread.id, "Write an essay"];
  const { stdout } = await promisify(execFile)("codex", resume, { env: fakes.env, maxBuffer: 8 << 20 });
  expect(stdout.length).toBeGreaterThan(FRAME_LIMIT);

  const restored = await CodexSession.open(fakes.env, first.thread.id);

  expect(restored.thread).toMatchObject({ id: first.thread.id, turns: [] });
  expect(await restored.read()).toMatchObject({ id: first.thread.id, turns: [] });
  expect(await restored.prompt("Thanks")).toBe("completed");
});

const loginAt = (time: string) =>
  JSON.stringify({ tokens: { account_id: "a" }, last_refresh: `2030-01-01T${time}Z` });

test.each(["ends", "crashes"])(
  "CRED-5: a login renewed in the sandbox is kept when the turn %s",
  async (ending) => {
    const fakes = await fakesFor({});
    const [login, sandbox] = [join(fakes.home, "auth.json"), join(fakes.home, "sandbox")];
    await writeFile(login, loginAt("01:00"));
    await mkdir(sandbox);
    const turnEnd = await fakes.hold({ provider: { method: "turn/completed" } });

    const run = runInSandbox(fakes.env, login, sandbox, "Hello").catch((error) => error.message);
    await turnEnd.reached;
    await fakes.write(join(sandbox, "auth.json"), loginAt("02:00"));
    await (ending === "ends" ? turnEnd.release() : fakes.crash());

    expect(await run).toBe(ending === "ends" ? "completed" : "the provider is gone");
    expect(await readFile(login, "utf8")).toBe(loginAt("02:00"));
    expect((await stat(login)).mode & 0o777).toBe(0o600);
  },
);

test("a hold takes one message, and a crash reaches every provider", async () => {
  const fakes = await fakesFor({ turns: [{ when: "slowly", do: "stall" }] });
  const run = (prompt: string) => {
    const running = promisify(execFile)("codex", ["exec", "--json", prompt], { env: fakes.env });
    // Codex waits for more of the prompt until its stdin ends.
    running.child.stdin?.end();
    return running.then(
      () => "completed",
      (error) => error.signal,
    );
  };
  const turnEnd = await fakes.hold({ provider: { type: "turn.completed" } });

  const held = run("First");
  await turnEnd.reached;
  expect(await run("Second")).toBe("completed");
  const stalled = run("Third, slowly");
  await fakes.entry((entry) => entry.launch === 3 && entry.from === "provider");
  await fakes.crash();

  expect([await held, await stalled]).toEqual(["SIGKILL", "SIGKILL"]);
});
