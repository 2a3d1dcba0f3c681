import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SESSIM = process.env.SESSIM ?? join(ROOT, "target/debug/sessim");

/** A folder with these files, which goes when the test ends. A value that is not text is written as JSON. */
export function project(test, files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sessim-guests-")));
  test.after(() => rmSync(folder, { recursive: true }));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof contents === "string" ? contents : JSON.stringify(contents));
  }
  return folder;
}

export const scenario = (id, steps) => ({ format: 1, id, steps });

/** Runs a command with `--json`, and gives its report. `said` is what it told a person. */
export function sessim(cwd, command, ...args) {
  const options = { cwd, encoding: "utf8", maxBuffer: 1 << 28 };
  const { stdout, stderr, status } = spawnSync(SESSIM, [command, "--json", ...args], options);
  return { ...JSON.parse(stdout || "{}"), status, said: stderr };
}

export function shell(cwd, line, env = process.env) {
  const { stdout, stderr, status } = spawnSync("sh", ["-c", line], { cwd, env, encoding: "utf8" });
  return { status, said: stdout + stderr };
}
