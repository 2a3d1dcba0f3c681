import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";

/** The status and stdout of a command, and whether it complained. */
const run = (file, ...args) =>
  new Promise((resolve) =>
    execFile(file, args, (error, stdout, stderr) => resolve([error?.code ?? 0, stdout, stderr !== ""])),
  );

export async function linesOfShell(see) {
  const lines = [
    "echo a > f; echo b >> f; cat f; cat < f | cat; cat absent 2>&1; cat absent 2>/dev/null; echo $?",
    "echo wrong >&2; echo x > absent/f; cat f absent > both 2>&1; cat both",
    "X='a  b'; printenv X; echo $X \"$X\"; export X; printenv X; env Y=1 printenv Y; unset X; printenv X",
    "false | true; echo $?; true | false || echo no; sessim-no-such-program; exit",
    "set -e; false || true; false && true; echo on; false; echo off",
    "command -v sessim-no-such-program || which sessim-no-such-program || which node > /dev/null",
    "sleep 5 & kill $!; wait $! 2>/dev/null; echo $?",
    "[ -f f ] && test ! -d f && [ -n a ] && [ a != b ] && printf '%s-\\n' a; cd absent; cd / && pwd",
    "echo 6 | node -p 'fs.readFileSync(0) * 7' | cat",
  ];
  for (const line of lines) see(await run("sh", "-c", line));
  const script = '#!/bin/sh\n# A wrapper\nset -eu\nexec > out\necho $#\nexec printf \\\n "%s|%s" "$@"\n';
  fs.writeFileSync("wrapper", script, { mode: 0o755 });
  see(await run("./wrapper", "a b", "c"), fs.readFileSync("out", "utf8"));
}

export async function aSignalToTheShellAlone(see) {
  const shell = spawn("sleep 60; true", { shell: true });
  let child = "";
  while (child === "") [, child] = await run("pgrep", "-P", `${shell.pid}`);
  shell.kill();
  see(await once(shell, "exit"), shell.stdout.closed);
  const closed = once(shell, "close");
  see(process.kill(Number(child)), await closed);
}

export async function listsOfProcesses(see) {
  const child = spawn("sleep", ["61.25"]);
  const ps = async (...args) => {
    const [status, stdout] = await run("ps", ...args);
    return [status, stdout.replaceAll(child.pid, "C").replaceAll(process.pid, "P").trim().split(/\s+/)];
  };
  await once(child, "spawn");
  see(await ps("-o", "pid,ppid,comm,args", "-p", `${child.pid}`));
  see(await ps("-o", "pid", "--no-headers", "--ppid", `${child.pid}`));
  see((await ps("-axo", "pid=,ppid="))[1].join(" ").includes("C P"));
  const [, started] = await run("ps", "-o", "lstart=", "-p", `${child.pid}`);
  see(Math.abs(Date.parse(`${started} UTC`) - Date.now()) < 86_400_000);
  const own = ["-P", `${process.pid}`];
  see((await run("pgrep", ...own, "-f", "sleep.*61.25"))[1] === `${child.pid}\n`);
  const exit = once(child, "exit");
  see(await run("pkill", "-USR2", ...own, "-x", "sleep"), await exit, await run("pgrep", ...own, "sleep"));
}
