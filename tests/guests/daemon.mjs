// A small host of `codex exec`, as a daemon and its client. FLAW is `hangs`, `tears` or `unsynced`, or anything else for none.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const { HOME, FLAW } = process.env;
const [SOCKET, STORE] = [`${HOME}/socket`, `${HOME}/threads`];
const [mode, ...request] = process.argv.slice(2);

function save(threads) {
  const draft = FLAW === "tears" ? STORE : `${STORE}.new`;
  fs.writeFileSync(draft, JSON.stringify(threads), { flush: FLAW !== "unsynced" });
  fs.renameSync(draft, STORE);
}

function parsed(line) {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

async function turn(threads, session, prompt) {
  const resume = threads[session] ? ["resume", threads[session]] : [];
  const codex = spawn("codex", ["exec", "--json", ...resume, "-"], { stdio: ["pipe", "pipe", "ignore"] });
  codex.stdin.on("error", () => {}).end(prompt);
  const said = [];
  for await (const line of createInterface({ input: codex.stdout })) {
    const { type, thread_id: thread, item } = parsed(line);
    if (type === "thread.started") save(Object.assign(threads, { [session]: thread }));
    if (type === "item.completed" && item.type === "agent_message") said.push(item.text);
    if (type === "turn.completed") return { reply: said.join("\n") };
  }
  return FLAW === "hangs" ? new Promise(() => {}) : { error: "the turn failed" };
}

if (mode === "serve") {
  const threads = fs.existsSync(STORE) ? JSON.parse(fs.readFileSync(STORE, "utf8")) : {};
  const answer = async (client) => {
    const [line] = await once(createInterface({ input: client.on("error", () => {}) }), "line");
    client.end(JSON.stringify(await turn(threads, ...JSON.parse(line))));
  };
  fs.rmSync(SOCKET, { force: true });
  net.createServer(answer).listen(SOCKET);
} else {
  const daemon = net.connect(SOCKET);
  daemon.write(`${JSON.stringify(request)}\n`);
  const { reply, error = "the daemon has gone" } = parsed(await text(daemon).catch(() => ""));
  if (reply === undefined) throw new Error(error);
  console.log(reply);
}
