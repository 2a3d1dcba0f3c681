import { AsyncLocalStorage } from "node:async_hooks";
import crypto from "node:crypto";
import { once } from "node:events";
import fsp from "node:fs/promises";
import { setImmediate as immediate, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export async function orderOfCallbacks(see) {
  await fsp.stat(".");
  setTimeout(() => see("timeout"));
  setImmediate(() => see("immediate"));
  queueMicrotask(() => see("microtask"));
  clearTimeout(setTimeout(() => see("cleared")));
  await sleep(20);
  const signal = AbortSignal.timeout(5);
  await Promise.all([once(signal, "abort"), sleep(10)]);
  see(signal.reason.name);
}

export async function clocksAgree(see) {
  const clocks = () => [
    Date.now(),
    Date.parse(new Date().toISOString()),
    performance.now(),
    performance.timeOrigin + performance.now(),
    Number(process.hrtime.bigint()) / 1e6,
    process.uptime() * 1000,
  ];
  const before = clocks();
  await sleep(100);
  see(clocks().map((now, at) => now - before[at] >= 95));
  await fsp.writeFile("new", "");
  const dates = [(await fsp.stat("new")).mtimeMs, before[3], Date.parse(Date())];
  see(dates.map((date) => Math.abs(date - Date.now()) < 60_000));
  const days = new Intl.DateTimeFormat("en");
  see(days.format() === days.format(Date.now()), (await fsp.stat(".")).mtime instanceof Date);
}

export async function spinning(see) {
  for (const end = Date.now() + 5; Date.now() < end; );
  let hasFired = false;
  setTimeout(() => (hasFired = true), 5);
  while (!hasFired) await immediate();
  see(Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5));
}

export async function workOnThePool(see) {
  const key = promisify(crypto.pbkdf2)("a", "b", 10, 4, "sha256");
  const digest = crypto.subtle.digest("SHA-1", Buffer.from("a"));
  see((await key).toString("hex"), Buffer.from(await digest).toString("hex"));
  const drawn = [
    crypto.randomUUID(),
    (await promisify(crypto.randomBytes)(8)).toString("hex"),
    Math.random(),
  ];
  // These enter the trace, so a second run of the seed must draw the same.
  await fsp.writeFile("drawn", `${drawn} ${crypto.getRandomValues(new Uint8Array(4))} ${performance.now()}`);
  const stamp = crypto.randomUUIDv7?.().replace("-", "").slice(0, 12);
  see(stamp && Math.abs(Number.parseInt(stamp, 16) - Date.now()) < 60_000);
  see(drawn.map((value) => typeof value));
}

export async function contextFollowsWork(see) {
  const storage = new AsyncLocalStorage();
  const work = (name) =>
    storage.run(name, async () => {
      await sleep(1);
      await fsp.writeFile(name, "");
      return storage.getStore();
    });
  see(await Promise.all([work("a"), work("b")]));
}
