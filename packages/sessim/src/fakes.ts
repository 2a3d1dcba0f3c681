import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { binary } from "./binary.js";
import { Launch } from "./launch.js";
import type { Action, Entry, Fault, Json, Message, Script, Selector, StandIn } from "./types.js";

export interface Options {
  /** The script of every stand-in, or the path of a script file or a recording. */
  script?: Script | string;
  /** Leaves keys and tokens in journals and messages, for tests that look for made-up ones there. */
  keepSecrets?: boolean;
}

/** A message that is kept from its receiver, with all that follows it in the same direction. */
export interface Hold {
  /** Resolves with the message once it is being held. */
  reached: Promise<Message>;
  release(): Promise<void>;
}

/** Installs the stand-ins in a temporary folder. Call `close` when the test is over. */
export async function installFakes({ script = {}, keepSecrets = false }: Options = {}): Promise<Fakes> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "sessim-")));
  try {
    const file = typeof script === "string" ? script : join(root, "script.json");
    if (typeof script !== "string") await writeFile(file, JSON.stringify(script));
    await mkdir(join(root, "home"));
    const flags = ["--script", file, ...(keepSecrets ? ["--keep-secrets"] : [])];
    await promisify(execFile)(binary(), ["fake", "install", join(root, "bin"), ...flags]);
    const server = createServer().listen(join(root, "bin", "steer.sock"));
    await once(server, "listening");
    return new Fakes(root, server);
  } catch (error) {
    await rm(root, { recursive: true });
    throw error;
  }
}

/** A folder of stand-ins. Faults, holds and crashes apply to every launch, and the rest to the newest that runs. */
export class Fakes {
  /** The folder that holds the executables. */
  readonly bin: string;
  /** An empty folder to use as HOME. */
  readonly home: string;
  /** This process's environment, with the stand-ins first on PATH and that HOME. */
  readonly env: NodeJS.ProcessEnv;

  readonly #root: string;
  readonly #server: Server;
  readonly #launches: Launch[] = [];
  /** What a launch that is still to come must be told. */
  readonly #standing = { faults: [] as Fault[], do: [] as Action[] };
  readonly #reachedHolds = new Set<string>();
  readonly #unclaimed: Entry[] = [];
  readonly #waiters = new Set<(entry: Entry) => boolean>();

  /** Use {@link installFakes}. */
  constructor(root: string, server: Server) {
    this.#root = root;
    this.#server = server.on("connection", (socket) => this.#greet(socket));
    this.bin = join(root, "bin");
    this.home = join(root, "home");
    this.env = { ...process.env, HOME: this.home, PATH: `${this.bin}${delimiter}${process.env.PATH}` };
    for (const name of ["CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_DATA_HOME"]) delete this.env[name];
  }

  /** The executable of one stand-in, for hosts that take a path. */
  path(name: StandIn): string {
    return join(this.bin, name);
  }

  /** Gives one stand-in a script of its own, from its next launch on. */
  async script(name: StandIn, script: Script): Promise<void> {
    await writeFile(join(this.bin, `${name}.json`), JSON.stringify(script));
  }

  /** Waits for a message, sent so far or later, that no earlier call took. */
  async message(from: "host" | "provider", matches: (message: Message) => boolean): Promise<Message> {
    return (await this.entry((entry) => entry.from === from && matches(entry.json))).json;
  }

  /** Like {@link message}, for any line of the journal. */
  entry(matches: (entry: Entry) => boolean): Promise<Entry> {
    const at = this.#unclaimed.findIndex(matches);
    const [found] = at < 0 ? [] : this.#unclaimed.splice(at, 1);
    if (found) return Promise.resolve(found);
    return new Promise((resolve, reject) => {
      this.#waiters.add((entry) => {
        try {
          if (!matches(entry)) return false;
          resolve(entry);
        } catch (error) {
          reject(error);
        }
        return true;
      });
    });
  }

  async fault(fault: Fault): Promise<void> {
    this.#standing.faults.push(fault);
    await Promise.all(this.#launches.map((launch) => launch.order({ faults: [fault] })));
  }

  /** Holds the next message that `on` selects, in whichever launch it comes. */
  async hold(on: Selector): Promise<Hold> {
    const name = `hold-${this.#standing.faults.length}`;
    const reached = this.entry((entry) => entry.event === "paused" && entry.name === name);
    await this.fault({ on, times: 1, do: { pause: name } });
    return {
      reached: reached.then((entry) => entry.json),
      release: () => this.#release(name, this.#launches),
    };
  }

  /** Sends the host a message, ahead of any that is held. For OpenCode it is an event. */
  emit(message: Json): Promise<void> {
    return this.act({ "to-host": message });
  }

  /** Replaces a file as the provider would: whole, and for its owner alone. */
  write(file: string, text: string): Promise<void> {
    return this.act({ write: { file, text } });
  }

  /** Ends every provider that runs with a signal, and resolves once they are gone. */
  async crash(signal = "KILL"): Promise<void> {
    this.#newest();
    const crash = (launch: Launch) => launch.order({ do: [{ kill: signal }] }).then(() => launch.ended);
    await Promise.all(this.#launches.map(crash));
  }

  async act(...actions: Action[]): Promise<void> {
    await this.#newest().order({ do: actions });
  }

  /** Everything that happened so far, over all launches of one stand-in. */
  journal(name: StandIn): Entry[] {
    const file = join(this.bin, `${name}.journal.jsonl`);
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  /** The messages that the host has sent to one stand-in. */
  sent(name: StandIn): Message[] {
    return this.journal(name).flatMap((entry) => (entry.from === "host" ? [entry.json] : []));
  }

  /** Kills the stand-ins that still run, and removes the folder. */
  async close(): Promise<void> {
    const closed = once(this.#server.close(), "close");
    for (const launch of this.#launches.filter((launch) => launch.running)) launch.kill();
    await closed;
    const lacks = join(this.bin, "unimplemented.txt");
    if (existsSync(lacks))
      for (const lack of new Set(readFileSync(lacks, "utf8").trim().split("\n"))) console.warn(lack);
    await rm(this.#root, { recursive: true, force: true, maxRetries: 3 });
  }

  #newest(): Launch {
    const launch = this.#launches.findLast((launch) => launch.running);
    if (!launch) throw new Error("sessim: no stand-in is running; await one of its messages first");
    return launch;
  }

  /** Ends a hold in these launches, and in those to come. */
  async #release(name: string, launches: Launch[]): Promise<void> {
    this.#standing.do.push({ release: name });
    await Promise.all(launches.map((launch) => launch.order({ do: [{ release: name }] })));
  }

  #greet(socket: Socket): void {
    const launch: Launch = new Launch(socket, (entry) => {
      const name = entry.event === "paused" ? entry.name : undefined;
      if (name?.startsWith("hold-") && !this.#reachedHolds.has(name)) {
        this.#reachedHolds.add(name);
        const others = this.#launches.filter((other) => other !== launch);
        void this.#release(name, others);
      }
      const taker = [...this.#waiters].find((waiter) => waiter(entry));
      if (taker) this.#waiters.delete(taker);
      else this.#unclaimed.push(entry);
    });
    this.#launches.push(launch);
    // A fault that is not valid rejects here, which fails the test that gave it.
    void launch.order({ ...this.#standing, start: true });
  }
}
