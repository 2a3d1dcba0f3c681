import { exec, execFile, fork, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

const node = (code, options) => spawn(process.execPath, ["-e", code], options);
const READY = "console.log('ready'); setInterval(() => {}, 1000);";

export async function pipesAndStatus(see) {
  const child = node(
    "process.stdin.pipe(process.stdout); console.error(process.env.X); process.exitCode = 3",
    {
      env: { X: "é" },
    },
  );
  const events = [];
  for (const name of ["spawn", "exit", "close"]) child.on(name, (...args) => events.push([name, ...args]));
  const closed = once(child, "close");
  see(child.stdin.write("x".repeat(1 << 20)));
  child.stdin.end();
  const [out, err] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  see(out.length, err, events);
}

export async function failuresToStart(see) {
  fs.writeFileSync("plain", "");
  for (const [file, cwd] of [["sessim-no-such-program"], ["./plain"], [process.execPath, "absent"]]) {
    const child = spawn(file, { cwd });
    const closed = new Promise((resolve) => child.on("close", resolve));
    see((await once(child, "error"))[0].code, child.pid, await closed);
  }
  const thrower = await promisify(execFile)("node", ["-e", "null.x"]).catch((error) => error);
  see(thrower.code, /TypeError: Cannot read[\s\S]*Node\.js v/.test(thrower.stderr));
}

export async function signalsAndGroups(see) {
  const polite = node(`process.once("SIGTERM", () => process.kill(process.pid, "SIGTERM")); ${READY}`);
  await once(polite.stdout, "data");
  const stat = (await fs.promises.readFile(`/proc/${polite.pid}/stat`, "utf8")).split(" ");
  see(stat.length, Number(stat[3]) === process.pid, fs.readdirSync("/proc").includes(`${polite.pid}`));
  see(fs.readFileSync(`/proc/${polite.pid}/cmdline`, "utf8").split("\0").slice(1));
  see(process.kill(polite.pid, 0), polite.kill(), await once(polite, "exit"));
  see(await promisify(() => process.kill(polite.pid, 0))().catch((error) => error.code));

  see(fs.existsSync(`/proc/${polite.pid}`));

  const grandchild = JSON.stringify(READY);
  const leader = node(`child_process.spawn(process.execPath, ["-e", ${grandchild}], { stdio: "inherit" })`, {
    detached: true,
  });
  await once(leader.stdout, "data");
  process.kill(-leader.pid, "SIGKILL");
  see(await once(leader, "close"));
}

export async function aWriteToTheDead(see) {
  const child = node("fs.closeSync(0)", { stdio: ["pipe", "ignore", "ignore"] });
  child.stdin.write("x".repeat(4 << 20), (error) => see(["EPIPE", "ECANCELED"].includes(error?.code)));
  child.stdin.on("error", () => {});
  await Promise.all([once(child, "close"), new Promise((resolve) => child.stdin.on("close", resolve))]);
}

export async function otherWaysToStart(see) {
  const { stdout, status } = spawnSync("node", ["-p", "fs.readFileSync(0, 'utf8')"], { input: "in" });
  see(stdout.toString(), status);
  see(await promisify(exec)(`echo "a b" && false || X=1 node -p process.env.X`));

  fs.writeFileSync(
    "child.cjs",
    "process.on('message', (n) => process.send(n + 1)); console.log(process.argv[2])",
  );
  const child = fork("child.cjs", ["logged"], {
    stdio: ["ignore", fs.openSync("log", "a"), "ignore", "ipc"],
  });
  child.send(1);
  see((await once(child, "message"))[0]);
  child.disconnect();
  see(await once(child, "exit"), fs.readFileSync("log", "utf8"));
}

export async function endings(see) {
  const programs = [
    "let n = 0; process.on('beforeExit', () => n++ < 2 && setTimeout(() => console.log(n), 1))",
    "setTimeout(() => console.log('late'), 60000).unref(); process.on('exit', (code) => console.log(code))",
    "process.on('uncaughtException', (e) => console.log(e)); setTimeout(() => { throw 1 }); setTimeout(console.log, 1, 2)",
  ];
  const run = (...args) => promisify(execFile)("node", args).catch((error) => error);
  for (const program of programs) see((await run("-e", program)).stdout);
  see((await run("--input-type=module", "-e", "await new Promise(() => {})")).code);
}

export async function outputThatNobodyReads(see) {
  const child = node("console.error(process.stdout.write('x'.repeat(4 << 20))); process.exit()");
  see(await text(child.stderr), (await text(child.stdout)).length < 4 << 20);
}

export async function filesAsStreams(see) {
  const log = fs.openSync("log", "w");
  fs.writeSync(log, "first\n");
  fs.writeFileSync("input", "second");
  const code = "child_process.spawnSync('cat', { stdio: [0, 2, 2] }); console.log()";
  await once(node(code, { stdio: [fs.openSync("input"), log, log] }), "exit");
  fs.writeSync(log, "third");
  see(fs.readFileSync("log", "utf8"));
}

export async function moreSignals(see) {
  const child = node(`process.on("SIGUSR2", (name) => console.log(name)); ${READY}`);
  await once(child.stdout, "data");
  child.kill("SIGWINCH");
  child.kill("SIGUSR2");
  see(`${await once(child.stdout, "data")}`, child.kill(), await once(child, "exit"));

  // Until Node hears of the exit, the child is a zombie.
  const brief = spawn("true", { detached: true });
  spawnSync("sleep", ["0.1"]);
  see(process.kill(brief.pid), process.kill(-brief.pid), await once(brief, "exit"));
}

export async function limitsAndOptions(see) {
  const { error, signal } = spawnSync("sh", ["-c", "echo too much; exec sleep 60"], { maxBuffer: 3 });
  see(error.code, signal);
  fs.mkdirSync("w");
  fs.writeFileSync("w/vars", "A=1");
  fs.writeFileSync("w/first.cjs", "process.env.B = 2");
  fs.writeFileSync("w/main.cjs", "console.log(process.env.A, process.env.B)");
  see(`${spawnSync("node", ["--env-file=vars", "-r", "./first.cjs", "main.cjs"], { cwd: "w" }).stdout}`);
}
