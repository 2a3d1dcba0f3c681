import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { project, ROOT, scenario, sessim, shell } from "./support.mjs";

const PRELUDE = `import fs from "node:fs"; import fsp from "node:fs/promises"; import cp from "node:child_process";
import { always, serve } from ${JSON.stringify(join(ROOT, "packages/sessim/dist/subject.js"))};
`;

/** A project whose subject has these handlers, from its third line on, and one scenario. */
function subject(t, handlers, steps, files = {}) {
  return project(t, {
    "sessim.yaml": "subject: node subject.mjs",
    "subject.mjs": `${PRELUDE}serve({ ${handlers} });`,
    "s.yaml": scenario("s", steps),
    ...files,
  });
}

function expectStatus(report, status) {
  assert.equal(report.status, status, report.said);
  return report.results[0];
}

test("each way out of the simulator is inconclusive, with its line and the command for the OS", (t) => {
  const escapes = {
    worker: [`new (await import("node:worker_threads")).Worker("1", { eval: true })`, /starts a worker/],
    exchange: [`(await import("node:crypto")).createECDH("prime256v1").generateKeys()`, /generates a key/],
    udp: [`(await import("node:dgram")).createSocket("udp4")`, /UDP/],
    tls: [`(await import("node:tls")).connect(1, "127.0.0.1")`, /uses TLS/],
    name: [`(await import("node:dns")).lookup("sessim.invalid", () => {})`, /looks up sessim\.invalid/],
    addon: [`process.dlopen({}, "/x.node")`, /native addon \/x\.node/],
    sqlite: [`new (await import("node:sqlite")).DatabaseSync("db")`, /node:sqlite/],
    program: [`cp.spawn("ls")`, /ls, which is not a Node program/],
    proc: [`fs.readFileSync("/proc/loadavg")`, /\/proc\/loadavg/],
    key: [`(await import("node:crypto")).generateKeyPairSync("ed25519")`, /generates a key/],
  };
  const names = Object.keys(escapes);
  // Catching the error, and expecting nothing, must not make it a pass.
  const handlers = names
    .map((name) => `async ${name}() { try { ${escapes[name][0]} } catch {} }`)
    .join(",\n");
  const files = Object.fromEntries(names.map((it) => [`all/${it}.yaml`, scenario(it, [{ request: it }])]));
  const report = sessim(subject(t, handlers, ["settle"], files), "run", "all");
  expectStatus(report, 3);
  assert.equal(report.results.length, names.length);
  for (const { id, verdict, message } of report.results) {
    assert.equal(verdict, "inconclusive");
    assert.match(message, escapes[id][1]);
    assert.match(message, new RegExp(`at subject\\.mjs:${3 + names.indexOf(id)}\\).* run all --world os$`));
  }
});

test("the command that an escape gives runs the subject and the fakes on the OS", (t) => {
  const handlers = `ask: () => cp.execSync("codex exec hello < /dev/null | head -1").toString()`;
  const steps = [{ scripts: { codex: { otherwise: { say: "Hi" } } } }, { request: "ask", ok: "Hi\n" }];
  const folder = subject(t, handlers, steps);
  const { message } = expectStatus(sessim(folder, "run", "s.yaml"), 3);
  const { status, said } = shell(folder, message.split("To use real processes: ")[1]);
  assert.equal(status, 0, said);
});

test("a guest reads real files, and changes only simulated ones", (t) => {
  const handlers = `change() {
    const real = (name) => import.meta.dirname + "/data/" + name;
    fs.appendFileSync(real("old"), " and new");
    fs.rmSync(real("gone"));
    fs.mkdirSync(real("made/deep"), { recursive: true });
    const child = cp.execFileSync("node", ["-p", "fs.readFileSync(process.argv[1], 'utf8')", real("old")]);
    return [child.toString(), fs.readdirSync(real(""))];
  }`;
  const steps = [{ request: "change", ok: ["old and new\n", ["kept", "made", "old"]] }];
  const folder = subject(t, handlers, steps, { "data/old": "old", "data/gone": "", "data/kept": "" });
  expectStatus(sessim(folder, "run", "s.yaml"), 0);
  assert.deepEqual(readdirSync(join(folder, "data")), ["gone", "kept", "old"]);
  assert.equal(readFileSync(join(folder, "data/old"), "utf8"), "old");
});

test("holds name a request, faults reach the code as errors, and waits cost nothing", (t) => {
  const handlers = `save: ({ text }) => fsp.writeFile("f", text), load: () => fsp.readFile("f", "utf8"),
    nap: async () => { const start = Date.now(); await new Promise((r) => setTimeout(r, 6e5)); return Date.now() - start }`;
  const steps = [
    { hold: { actor: "late", before: "file-open" } },
    { request: { method: "save", params: { text: "early" }, as: "early" } },
    { request: { method: "save", params: { text: "late" }, as: "late" } },
    { request: { method: "save", params: { text: "next" } } },
    { release: "late" },
    { request: "load", ok: "late" },
    { fault: { by: "subject", before: "file-write", do: { error: "ENOSPC" } } },
    { request: { method: "save", params: { text: "x" } }, error: "ENOSPC" },
    { request: { method: "nap", as: "nap" } },
    { wait: "10m" },
    { expect: { result: "nap" }, ok: 600_000 },
  ];
  expectStatus(sessim(subject(t, handlers, steps), "run", "s.yaml"), 0);
});

test("a sweep of power losses tells a save that syncs from one that does not", (t) => {
  const handlers = `load: () => fsp.readFile("f", "utf8"), async save({ flush }) {
    await fsp.writeFile("draft", "new", { flush });
    await fsp.rename("draft", "f");
    await (await fsp.open(".")).sync();
  }`;
  const steps = (flush) => [
    { files: { f: "old" } },
    { fault: { by: "subject", after: ["file-write", "rename", "file-sync"], nth: "each", do: "power-loss" } },
    { request: { method: "save", params: { flush }, as: "save" } },
    "heal",
    { request: "load", ok: { $or: ["old", "new"] } },
  ];
  const folder = subject(t, handlers, steps(true), { "hasty.yaml": scenario("hasty", steps(false)) });
  assert.equal(expectStatus(sessim(folder, "run", "s.yaml"), 0).points, 4);
  assert.equal(expectStatus(sessim(folder, "run", "hasty.yaml"), 1).variant, "point=3");
});

test("exploration adds faults for the subject's own assertions, and accuses no sound subject", (t) => {
  const handlers = (path) => `async save() {
    always((await fsp.readFile("f", "utf8").catch(() => "whole")) === "whole", "the file is torn");
    const path = ${path};
    await fsp.writeFile(path, "whole", { flush: true });
    await fsp.rename(path, "f");
  }`;
  const steps = [{ request: "save" }, { request: "save" }];
  const torn = subject(t, handlers(`"f"`), steps);
  const found = expectStatus(sessim(torn, "explore", "--from", "s.yaml", "--seeds=200"), 1);
  assert.deepEqual(found.invariants, ["ASSERTIONS"]);
  assert.match(shell(torn, found.replay).said, /the file is torn/);
  const sound = subject(t, handlers("crypto.randomUUID()"), steps);
  expectStatus(sessim(sound, "explore", "--from", "s.yaml", "--seeds=10"), 0);
});

test("node-pty's stand-in has a terminal's echo, line editing, raw mode, size and Ctrl-C", (t) => {
  const handlers = `async talk() {
    const pty = (await import("node-pty")).spawn("node", [import.meta.dirname + "/helper.cjs"], { cols: 90 });
    const turns = [() => pty.write("pinx\\x7fg\\r"), () => pty.write("\\x03"), () => pty.resize(50, 20), () => pty.write("\\x03")];
    let screen = "";
    pty.onData((text) => (screen += text).endsWith(">") && turns.shift()());
    return [await new Promise((resolve) => pty.onExit(resolve)), screen];
  }`;
  // This is what the real package gives.
  const screen = 'true 90\r\n>pinx\b \bg\r\n"ping\\n"\r\n>"\\u0003"\r\n>50\r\n>^C';
  const folder = subject(t, handlers, [{ request: "talk", ok: [{ exitCode: 0, signal: 2 }, screen] }], {
    "node_modules/node-pty/package.json": { main: "lib/index.js" },
    "node_modules/node-pty/lib/index.js": `exports.spawn = require("../build/pty.node");`,
    "helper.cjs": `const { stdin, stdout } = process, say = (text) => stdout.write(text + "\\n>");
      stdout.on("resize", () => say(stdout.columns));
      stdin.on("data", (keys) => { stdin.setRawMode(!stdin.isRaw); say(JSON.stringify(String(keys))) });
      say(stdin.isTTY + " " + stdout.columns);`,
  });
  expectStatus(sessim(folder, "run", "s.yaml"), 0);
});

test("a fake takes a file as its stdout, and a wrapper that execs it ends with it", (t) => {
  const handlers = `async ask() {
    cp.spawnSync("codex", ["exec", "hello"], { stdio: ["ignore", fs.openSync("log", "w"), "ignore"] });
    const wrapper = cp.spawn("sh", ["-c", "exec codex app-server"]);
    await new Promise((resolve) => setTimeout(resolve, 100));
    const running = () => cp.spawnSync("pgrep", ["-x", "codex"]).status === 0;
    const before = running();
    wrapper.kill("SIGKILL");
    return [fs.readFileSync("log", "utf8"), before, running()];
  }`;
  const steps = [
    { scripts: { codex: { otherwise: { say: "Hi" } } } },
    { request: "ask", ok: ["Hi\n", true, false] },
  ];
  expectStatus(sessim(subject(t, handlers, steps), "run", "s.yaml"), 0);
});

test("the packages and files that a subject's command names are the project's, in both worlds", (t) => {
  const folder = subject(
    t,
    "ask: () => [globalThis.loaded, process.env.A]",
    [{ request: "ask", ok: [1, "2"] }],
    {
      "node_modules/loader/index.js": "globalThis.loaded = 1",
      vars: "A=2",
    },
  );
  for (const world of ["sim", "os"]) {
    const command = "--subject=node --import loader --env-file=vars subject.mjs";
    expectStatus(sessim(folder, "run", "s.yaml", command, `--world=${world}`), 0);
  }
});

test("a mistake in a command or in sessim.yaml is bad input", (t) => {
  const folder = subject(t, "", ["settle"], { "typo/sessim.yaml": "subjet: node x.js" });
  for (const [cwd, args, cause] of [
    ["typo", ["../s.yaml"], /did you mean `subject`[\s\S]*sessim\.yaml:1:1/],
    ["", ["s.yaml", "--subject=node absent.js"], /cannot find absent\.js/],
    ["", ["s.yaml", "--subject=cat"], /not a Node program.*--world os/],
    ["", ["s.yaml", "--program=x"], /NAME=COMMAND/],
    ["", ["--subject=node subject.mjs"], /needs scenarios of its own/],
  ]) {
    const { status, said } = sessim(join(folder, cwd), "run", ...args);
    assert.equal(status, 2, said);
    assert.match(said, cause);
  }
});

test("init gives a project with no packages a subject that runs", (t) => {
  const folder = project(t, { "package.json": {} });
  const { status, said } = shell(folder, `"$SESSIM" init && "$SESSIM" run scenarios`);
  assert.equal(status, 0, said);
  assert.ok(!existsSync(join(folder, "tests")));
});

test("a key that a guest reads from the real disk reaches no report and no finding", (t) => {
  const handlers = `go() { always(false, fs.readFileSync(new URL("dotenv", import.meta.url), "utf8")) }`;
  const dotenv = "KEY=sk-ant-api03-madeUpMadeUpMadeUpMadeUp1234567890";
  const folder = subject(t, handlers, [{ request: "go" }], { dotenv });
  for (const args of [["run"], ["explore", "--from"]]) {
    const report = sessim(folder, ...args, "s.yaml", "--trace", "--report=r.html");
    const { file, message } = expectStatus(report, 1);
    assert.match(message, /KEY=\[redacted\]/);
    const files = [file, "r.html"].map((name) => readFileSync(join(folder, name), "utf8"));
    assert.doesNotMatch(JSON.stringify([report, files]), /madeUp/);
  }
});

const PRODUCTS = join(ROOT, "examples/clients/products");
const PAPERCLIP = "--subject=node paperclip-subject.ts";

test("the race in Paperclip's merge lock is found, turned into a hold, and replayed", (t) => {
  const report = sessim(
    PRODUCTS,
    "explore",
    "--from=scenarios/merge-lock.yaml",
    PAPERCLIP,
    "--out",
    project(t),
  );
  const { file, replay, message } = expectStatus(report, 1);
  assert.match(readFileSync(file, "utf8"), /seed: 0\n[\s\S]*hold:/);
  const { status, said } = shell(PRODUCTS, replay);
  assert.equal(status, 1, said);
  assert.ok(said.includes(message), said);
});

test("Paperclip's Codex adapter runs a whole turn after a crash", () => {
  // One point of the sweep, which has a process to start for each.
  expectStatus(sessim(PRODUCTS, "run", "scenarios/crash-in-a-turn.yaml", PAPERCLIP, "--variant=point=2"), 0);
});
