"""How fast Node programs run in the simulator. It needs Node 22 or later on PATH."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from measuring import SESSIM, Row

# It exits only after a turn that succeeded.
HANGING_HOST = """
const codex = require("node:child_process").spawn("codex", ["exec", "--json", "-"], { stdio: ["pipe", "pipe", "ignore"] });
codex.stdin.on("error", () => {}).end(process.argv[2]);
const waiting = setInterval(() => {}, 60_000);
require("node:readline").createInterface({ input: codex.stdout }).on("line", (line) => {
  const { type, item } = line.startsWith('{"') && line.endsWith("}") ? JSON.parse(line) : {};
  if (type === "item.completed" && item.type === "agent_message") console.log(item.text);
  if (type === "turn.completed") clearInterval(waiting);
});
"""
SOUND = "format: 1\nid: sound\nsteps:\n  - add: { amount: 1 }\n  - total: {}\n    ok: 1\n"


def run(folder: str, status: int, command: str, *args: str) -> Any:
    done = subprocess.run([SESSIM, command, "--json", *args], cwd=folder, capture_output=True, check=False)
    assert done.returncode == status, done.stderr.decode()
    return json.loads(done.stdout)


def guests() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"package.json": "{}", "host.cjs": HANGING_HOST, "sound.yaml": SOUND}.items():
            Path(folder, name).write_text(text)
        subprocess.run([SESSIM, "init"], cwd=folder, capture_output=True, check=True)
        sound = run(folder, 0, "explore", "--from=sound.yaml", "--seeds=100", "--jobs=2")
        race = run(folder, 1, "explore", "--from=scenarios")

        def check(*flags: str) -> Any:
            return run(folder, 1, "check-host", "codex-exec", *flags, "--", "node", "host.cjs", "{prompt}")

        wait = check("--world=sim", "--timeout=10m", "--only=HOST-50")["results"][0]
        simulated, real = (check(f"--world={world}")["wall_ms"] / 1000 for world in ("sim", "os"))
    return [
        Row("A small guest on two cores, in seeds a second", f"{1000 * sound['runs'] / sound['wall_ms']:.1f}"),
        Row("Finding a guest's race and shrinking it", f"{race['wall_ms'] / 1000:.0f} s"),
        Row("A host check that waits out ten minutes, in the simulator", f"{wait['wall_ms'] / 1000:.2f} s"),
        Row(
            "All checks on a host that hangs, in the simulator and on the OS",
            f"{simulated:.0f} s and {real:.0f} s: {real / simulated:.1f} times",
        ),
    ]
