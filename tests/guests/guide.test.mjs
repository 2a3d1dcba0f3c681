// Follows docs/node.md from top to bottom: each file that it shows is written, and each session is run.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { project, ROOT, SESSIM, shell } from "./support.mjs";

test("the guide's commands print what it shows", (t) => {
  const folder = project(t, { "package.json": { type: "module" }, "node_modules/.bin/.keep": "" });
  // In the place of `npm install`, which .ci/packages tries.
  const vitest = join(ROOT, "examples/vitest/node_modules/vitest");
  const installed = {
    sessim: join(ROOT, "packages/sessim"),
    vitest,
    ".bin/vitest": join(vitest, "vitest.mjs"),
  };
  for (const [name, target] of Object.entries({ ...installed, ".bin/sessim": SESSIM })) {
    symlinkSync(target, join(folder, "node_modules", name));
  }
  const env = { ...process.env, NO_COLOR: "1", PATH: `${folder}/node_modules/.bin:${process.env.PATH}` };
  const blocks = readFileSync(join(ROOT, "docs/node.md"), "utf8").matchAll(
    /^```(\w+)\n(.*)\n([\s\S]*?)^```/gm,
  );
  let sessions = 0;
  for (const [, language, first, rest] of blocks) {
    const file = /^(?:\/\/|#) (\S+\.\w+)$/.exec(first)?.[1];
    if (file) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), rest);
    } else if (language === "console") {
      sessions++;
      let { said } = shell(folder, first.slice(2).replaceAll("npx ", ""), env);
      const whole = said;
      for (const part of rest.split("…").map((shown) => shown.trim())) {
        assert.ok(said.includes(part), `${first} does not print\n${part}\nbut\n${whole}`);
        said = said.slice(said.indexOf(part) + part.length);
      }
    }
  }
  assert.ok(sessions >= 5);
});
