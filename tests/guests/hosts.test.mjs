import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { project, ROOT, sessim, shell } from "./support.mjs";

const CLIENTS = join(ROOT, "examples/clients");
const DAEMON = join(ROOT, "tests/guests/daemon.mjs");
const only = (...ids) => ids.map((id) => `--only=${id}`);
const verdicts = ({ results }) => results.map(({ id, verdict, invariants }) => [id, verdict, invariants]);

for (const [protocol, ...command] of [
  ["acp", "acp.ts", "{prompt}", "{provider}"],
  ["claude", "claude.ts", "{prompt}", "{provider}"],
  ["codex-exec", "codex-exec.ts", "{prompt}", "{provider}"],
  ["opencode", "opencode.ts", "{prompt}"],
  ["opencode2", "opencode2.ts", "{prompt}"],
]) {
  test(`${command[0]} gets the same verdicts in both worlds, and one digest for a seed`, () => {
    const check = (...flags) =>
      sessim(CLIENTS, "check-host", protocol, "--library", ...flags, "--", "node", ...command);
    const [simulated, real] = ["sim", "os"].map((world) =>
      check(`--world=${world}`, ...only("HOST-1", "HOST-50")),
    );
    assert.equal(real.results[0].verdict, "pass", real.said);
    assert.deepEqual(verdicts(simulated), verdicts(real), simulated.said);
    assert.match(real.said, /--world sim/);
    const [first, again] = [1, 2].map(
      () => check("--world=sim", "--seed=7", ...only("HOST-1")).results[0].digest,
    );
    assert.equal(first, again);
    assert.notEqual(first, simulated.results[0].digest);
  });
}

function daemon(flaw) {
  const flags = [`--serve=cd /tmp && FLAW=${flaw} node ${DAEMON} serve`, "--ready=test -S {home}/socket"];
  return ["--world=sim", ...flags, "--", "node", DAEMON, "ask", "{session}", "{prompt}"];
}

test("a daemon that hangs is waited for in simulated time", (t) => {
  const flags = ["codex-exec", "--timeout=10m", ...only("HOST-50")];

  const [{ verdict, message }] = sessim(project(t), "check-host", ...flags, ...daemon("hangs")).results;
  assert.equal(verdict, "fail");
  assert.match(message, /still running after 600s/);
});

test("the seed picks where a daemon is killed, which finds a store that is written in place", (t) => {
  const check = (flaw, ...flags) =>
    sessim(project(t), "check-host", "codex-exec", ...only("HOST-209"), ...flags, ...daemon(flaw));
  // This seed picks the turn's first file operation.
  const { status, said } = check("tears", "--seed=5");
  assert.equal(status, 1, said);
  assert.match(said, /the host was killed just after its file-open of home\/threads/);
  assert.equal(check("none", "--seed=5").status, 0);
});

test("under --strict the power may fail, which finds a store that is renamed before it is synced", (t) => {
  const flags = ["codex-exec", ...only("HOST-209"), "--strict"];
  const check = (flaw, ...seeds) => sessim(project(t), "check-host", ...flags, ...seeds, ...daemon(flaw));
  // Seeds 16 to 18 all have the power fail after the rename. Whether the file is torn is another draw.
  const { status, said, results } = check("unsynced", "--seed=16", "--seeds=3");
  assert.equal(status, 1, said);
  assert.match(said, /the power failed just after its rename of home\/threads/);
  const [{ seed, runs, replay }] = results;
  assert.equal(runs, seed - 15);
  assert.match(replay, new RegExp(`--seed ${seed} `));
  assert.doesNotMatch(replay, /--seeds/);
  assert.equal(check("none", `--seed=${seed}`).status, 0);
});

test("exploration shrinks a failure in the simulator, and its command fails the same way", (t) => {
  const folder = project(t);
  const { status, results, said } = sessim(
    folder,
    "explore",
    "--host=codex-exec",
    "--seeds=60",
    ...daemon("hangs"),
  );
  assert.equal(status, 1, said);
  const again = shell(folder, results[0].replay);
  assert.equal(again.status, 1, again.said);
  assert.ok(again.said.includes(results[0].message), again.said);
});

test("a failure that only some schedules show is called a race", (t) => {
  const host = `const codex = require("node:child_process").spawn("codex", ["exec", "--json", "-"]);
    codex.stdin.end(process.argv[2]);
    codex.stdout.on("data", (chunk) => {
      const events = String(chunk).trim().split("\\n").map(JSON.parse);
      for (const { item } of events) if (item?.type === "agent_message") console.log(item.text);
    });`;
  const flags = ["codex-exec", "--world=sim", "--only=HOST-1", "--seed=1", "--seeds=20"];
  const { status, said } = sessim(
    project(t, { "host.cjs": host }),
    "check-host",
    ...flags,
    "--",
    "node",
    "host.cjs",
    "{prompt}",
  );
  assert.equal(status, 1, said);
  assert.match(said, /passes under seed 0/);
  assert.doesNotMatch(said, /usual fix/);
});

test("a host that leaves the simulator is not judged", (t) => {
  const folder = project(t, { "host.cjs": `require("node:dgram").createSocket("udp4")` });
  const { status, said } = sessim(
    folder,
    "check-host",
    "acp",
    "--world=sim",
    "--",
    "node",
    "host.cjs",
    "{prompt}",
  );
  assert.equal(status, 3);
  assert.match(said, /UDP socket \(at host\.cjs:1\).*--world os -- node host\.cjs/);
});
