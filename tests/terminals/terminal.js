// A stand-in in a real pty, read through a terminal emulator, as a host's terminal pane would hold it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import xterm from "@xterm/headless";
import pty from "node-pty";

const sessim = process.env.SESSIM ?? fileURLToPath(new URL("../../target/debug/sessim", import.meta.url));
const PATIENCE_MS = 20_000;

/** Installs the stand-ins with `script`. They, their HOME and their processes go when the test `t` ends. */
export function standIns(t, script = {}) {
  const root = mkdtempSync(join(tmpdir(), "sessim-terminal-"));
  const [bin, home, cwd] = ["bin", "home", "workspace"].map((name) => join(root, name));
  const terminals = [];
  t.after(async () => {
    await Promise.all(terminals.map((terminal) => terminal.end()));
    rmSync(root, { recursive: true });
  });
  mkdirSync(home);
  mkdirSync(cwd);
  writeFileSync(join(root, "script.json"), JSON.stringify(script));
  execFileSync(sessim, ["fake", "install", bin, "--script", join(root, "script.json")], { stdio: "pipe" });
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: home };
  const open = (name, args = [], size = { cols: 100, rows: 40 }) => {
    terminals.push(new Terminal(pty.spawn(join(bin, name), args, { ...size, cwd, env })));
    return terminals.at(-1);
  };
  return { bin, home, cwd, env, open };
}

class Terminal {
  #process;
  #emulator;
  #exit;

  constructor(process) {
    this.#process = process;
    this.#emulator = new xterm.Terminal({ cols: process.cols, rows: process.rows, allowProposedApi: true });
    process.onData((data) => this.#emulator.write(data));
    // The emulator answers queries, such as the one for the cursor's place.
    this.#emulator.onData((data) => this.type(data));
    process.onExit((exit) => {
      this.#exit = exit;
    });
  }

  /** Such as `bracketedPasteMode`. */
  get modes() {
    return this.#emulator.modes;
  }

  /** What a user would see, with what has scrolled away. */
  screen() {
    const buffer = this.#emulator.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, y) => buffer.getLine(y).translateToString(true));
    return lines.join("\n").trimEnd();
  }

  type(keys) {
    if (!this.#exit) this.#process.write(keys);
  }

  paste(text) {
    this.type(`\x1b[200~${text}\x1b[201~`);
  }

  resize(cols, rows) {
    this.#emulator.resize(cols, rows);
    this.#process.resize(cols, rows);
  }

  async until(condition, what) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!condition()) {
      assert.ok(Date.now() < deadline, `waited in vain for ${what}. The screen:\n${this.screen()}`);
      await sleep(10);
    }
  }

  /** Waits until the screen holds a text, or matches a regular expression. */
  shows(wanted) {
    const holds = () =>
      wanted instanceof RegExp ? wanted.test(this.screen()) : this.screen().includes(wanted);
    return this.until(holds, wanted);
  }

  /** Waits for `{ exitCode, signal }`. */
  async exit() {
    await this.until(() => this.#exit, "the exit");
    return this.#exit;
  }

  /** Hangs up, as closing a pane does. */
  end() {
    if (!this.#exit) this.#process.kill();
    return this.exit();
  }
}
