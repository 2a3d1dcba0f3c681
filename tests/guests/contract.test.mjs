// Each case must see the same in the simulator as on plain Node. GUEST_NODES lists the executables to try.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { project, ROOT, scenario, sessim } from "./support.mjs";

const SUBJECT = join(ROOT, "tests/guests/contract/subject.mjs");

async function withoutTheShim(node, cwd) {
  const env = { PATH: `${dirname(node)}:/usr/bin:/bin` };
  const child = spawn(node, [SUBJECT], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const ask = async (method) => {
    child.stdin.write(`${JSON.stringify({ id: 1, method })}\n`);
    return JSON.parse((await replies.next()).value).result;
  };
  const seen = [];
  for (const name of await ask("list")) seen.push([name, await ask(name)]);
  child.stdin.end();
  return seen;
}

const NODES = process.env.GUEST_NODES?.split(":") ?? [process.execPath];

for (const node of NODES) {
  test(`the contract holds on ${node}`, async (t) => {
    const folder = project(t);
    const seen = await withoutTheShim(node, folder);
    assert.ok(seen.length >= 29);
    for (const [name, values] of seen) assert.doesNotMatch(values, /"threw"/, name);
    const steps = seen.map(([name, values]) => ({ request: name, ok: values }));
    writeFileSync(join(folder, "contract.yaml"), JSON.stringify(scenario("contract", steps)));
    // The fixed schedule, and once one that cuts reads short and reorders tasks, which must also repeat itself.
    for (const flags of [["--seed=0"], ...(node === NODES[0] ? [["--seed=1", "--recheck"]] : [])]) {
      const { status, said } = sessim(
        folder,
        "run",
        "contract.yaml",
        `--subject=${node} ${SUBJECT}`,
        ...flags,
      );
      assert.equal(status, 0, said);
    }
  });
}
