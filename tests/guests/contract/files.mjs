import { once } from "node:events";
import fs from "node:fs";
import fsp from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { createGunzip, createGzip } from "node:zlib";

const refusal = ({ code, syscall, path, dest, message }) => ({ code, syscall, path, dest, message });

/** The same calls in each of Node's three styles. */
const styles = {
  sync: async (name, ...args) => fs[`${name}Sync`](...args),
  callback: (name, ...args) => promisify(fs[name])(...args),
  promise: (name, ...args) => fsp[name](...args),
};

export async function wholeFiles(see) {
  for (const [style, call] of Object.entries(styles)) {
    await call("mkdir", `${style}/a/b`, { recursive: true, mode: 0o700 });
    await call("writeFile", `${style}/f`, "héllo", { mode: 0o600 });
    await call("appendFile", `${style}/f`, Buffer.from("!"));
    await call("copyFile", `${style}/f`, `${style}/a/copy`);
    await call("rename", `${style}/f`, `${style}/g`);
    await call("symlink", "g", `${style}/soft`);
    await call("link", `${style}/g`, `${style}/hard`);
    await call("truncate", `${style}/hard`, 3);
    await call("utimes", `${style}/g`, 5, 7);
    const [file, link] = [await call("stat", `${style}/soft`), await call("lstat", `${style}/soft`)];
    see(file.size, file.mode, file.mtimeMs, link.isSymbolicLink(), (await call("stat", `${style}/a`)).mode);
    see(await call("readFile", `${style}/soft`, "utf8"), await call("readFile", `${style}/a/copy`));
    see(await call("readlink", `${style}/soft`), await call("realpath", `${style}/soft`));
    const entries = await call("readdir", style, { withFileTypes: true });
    see(entries.map((it) => [it.name, it.isDirectory(), it.isSymbolicLink()]));
    await call("cp", `${style}/a`, `${style}/twin`, { recursive: true });
    see((await call("readdir", style, { recursive: true })).sort());
    see((await call("mkdtemp", `${style}/t-`)).length);
    await call("rm", style, { recursive: true });
    see(fs.existsSync(style), fs.statSync(style, { throwIfNoEntry: false }));
  }
}

export async function fileErrors(see) {
  fs.mkdirSync("full/inner", { recursive: true });
  fs.writeFileSync("file", "");
  const mistakes = [
    ["readFile", "absent"],
    ["writeFile", "file", "", { flag: "wx" }],
    ["writeFile", "absent/file", ""],
    ["writeFile", "full", ""],
    ["mkdir", "file"],
    ["rmdir", "full"],
    ["rename", "absent", "other"],
    ["readdir", "file"],
    ["stat", "file/below"],
    ["access", "file", fs.constants.X_OK],
    ["unlink", "absent"],
    ["readlink", "file"],
  ];
  for (const call of Object.values(styles)) {
    for (const mistake of mistakes) see(await call(...mistake).then(() => "no error", refusal));
  }
}

export async function openFiles(see) {
  const handle = await fsp.open("a", "w+");
  await handle.write("abcdef");
  await handle.write(Buffer.from("XY"), 0, 2, 1);
  await handle.writev([Buffer.from("g"), Buffer.from("h")]);
  await handle.sync();
  await fsp.rename("a", "b");
  see((await handle.read(Buffer.alloc(4), 0, 4, 2)).buffer.toString(), (await handle.stat()).size);
  await handle.close();
  const fd = fs.openSync("b", "a+");
  see(fs.writeSync(fd, "i"), fs.readSync(fd, Buffer.alloc(20), 0, 20, 0));
  fs.closeSync(fd);
  const readOnly = await fsp.open("b");
  see(await readOnly.write("x").catch((error) => error.code), await readOnly.readFile("utf8"));
  await readOnly.close();
  for await (const entry of await fsp.opendir(".")) see(entry.name, entry.isFile());
  fs.writeFileSync("/dev/null", "gone");
}

export async function fileStreams(see) {
  const out = fs.createWriteStream("plain");
  out.end("line\n".repeat(40_000));
  await once(out, "close");
  await pipeline(fs.createReadStream("plain"), createGzip(), fs.createWriteStream("packed"));
  await pipeline(fs.createReadStream("packed"), createGunzip(), fs.createWriteStream("again"));
  see(fs.readFileSync("again").equals(fs.readFileSync("plain")), fs.statSync("again").size);
}

export async function modulesThatItWrote(see) {
  fs.writeFileSync("made.mjs", "export default 7");
  see((await import(`${process.cwd()}/made.mjs`)).default);
  see((await fsp.readFile(new URL(import.meta.url), "utf8")).slice(0, 6));
}

export async function metadata(see) {
  fs.writeFileSync("a", "");
  fs.linkSync("a", "b");
  const first = fs.statSync("a");
  await sleep(20);
  fs.utimesSync("a", 5, 7);
  const second = fs.statSync("a");
  see(first.nlink, second.birthtimeMs === first.birthtimeMs, second.ctimeMs > first.ctimeMs);
  for (const mask of [0o077, 0]) {
    const usual = process.umask(mask);
    fs.writeFileSync(`file-${mask}`, "");
    fs.mkdirSync(`folder-${mask}`);
    see(fs.statSync(`file-${mask}`).mode, fs.statSync(`folder-${mask}`).mode, process.umask(usual));
  }
  fs.copyFileSync("file-0", "a");
  see(fs.statSync("a").mode);
}

export async function pathsAsTheKernelReadsThem(see) {
  fs.mkdirSync("d/e", { recursive: true });
  fs.writeFileSync("d/f", "SESSIM_LOADED=1");
  fs.symlinkSync("d/e", "link");
  see(["link/../f", "d/f/", "absent/../d", "d/"].map(fs.existsSync), fs.lstatSync("link/").isDirectory());
  process.loadEnvFile("d/f");
  see(process.env.SESSIM_LOADED);
}

export async function watching(see) {
  fs.writeFileSync("old", "");
  const seen = { ".": new Set(), old: new Set() };
  const watchers = Object.keys(seen).map((path) => fs.watch(path, (...event) => seen[path].add(`${event}`)));
  fs.appendFileSync("old", "more");
  fs.writeFileSync("draft", "new");
  fs.renameSync("draft", "old");
  fs.writeFileSync("last", "");
  while (!seen["."].has("rename,last") || !seen.old.has("rename,old")) await sleep(5);
  for (const watcher of watchers) watcher.close();
  seen["."].delete("change,last");
  see([...seen["."]].sort(), [...seen.old]);
  see(await promisify(() => fs.watch("absent"))().catch((error) => error.code));

  const sizes = [];
  fs.watchFile("polled", { interval: 5 }, (now, before) => sizes.push([now.size, before.size]));
  while (sizes.length < 1) await sleep(5);
  fs.renameSync("old", "polled");
  while (sizes.length < 2) await sleep(5);
  fs.unwatchFile("polled");
  see(sizes);
}
