// Serves each case of the contract as a request. The same cases run on plain Node, and must say the same.
import { mkdirSync } from "node:fs";
import { createInterface } from "node:readline";
import * as files from "./files.mjs";
import * as network from "./network.mjs";
import * as processes from "./processes.mjs";
import * as shell from "./shell.mjs";
import * as time from "./time.mjs";

const cases = { ...files, ...network, ...processes, ...shell, ...time };
const start = process.cwd();

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "list") return console.log(JSON.stringify({ id, result: Object.keys(cases) }));
  const seen = [];
  mkdirSync(`${start}/${method}`);
  process.chdir(`${start}/${method}`);
  await cases[method]((...values) => seen.push(values)).catch((error) => seen.push(["threw", error.stack]));
  console.log(JSON.stringify({ id, result: JSON.stringify(seen).replaceAll(start, "") }));
});
