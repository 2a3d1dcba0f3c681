import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { binary } from "./binary.js";

export interface ScenarioOptions {
  /** The folder of scenario files. By default `scenarios`. */
  folder?: string;
  /** The folder that has `sessim.yaml`. By default the current one. */
  cwd?: string;
  /** How many other schedules each scenario runs under, after its own. By default none. */
  seeds?: number;
  /** How long one test may take, in milliseconds. By default two minutes. */
  timeout?: number;
}

/** The `test` of vitest or Jest. */
export type Test = (name: string, body: () => Promise<void>, timeout: number) => unknown;

function run(cwd: string, timeout: number, args: string[]): Promise<void> {
  return new Promise((fulfil, reject) => {
    execFile(binary(), ["run", ...args], { cwd, timeout, maxBuffer: 1 << 26 }, (error, stdout, stderr) => {
      if (error) reject(new Error(`${stdout}${stderr}`.trim() || error.message));
      else fulfil();
    });
  });
}

/** Makes a test of each scenario file. One that fails or is inconclusive throws sessim's report. */
export function scenarioTests(test: Test, options: ScenarioOptions = {}): void {
  const { folder = "scenarios", cwd = process.cwd(), seeds = 0, timeout = 120_000 } = options;
  const names = readdirSync(resolve(cwd, folder), { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => /\.ya?ml$/.test(name)).sort();
  if (files.length === 0) throw new Error(`${folder} holds no .yaml or .yml file`);
  for (const file of files) {
    const body = async () => {
      await run(cwd, timeout, [join(folder, file)]);
      if (seeds > 0) await run(cwd, timeout, [join(folder, file), `--seeds=${seeds}`]);
    };
    test(file, body, timeout);
  }
}
