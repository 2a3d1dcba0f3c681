"""How time and memory grow with the size of the work, and with its length."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measuring import SESSIM, Row

Steps = list[object]
OPEN = {"open-session": {"session": "s", "provider": "codex"}}

# A child inherits its parent's peak, so the parent that measures it must be small.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def turn(session: str, text: object = "hello") -> Steps:
    ended = {"notice": {"method": "turn/ended", "params": {"session": session}}}
    return [{"prompt": {"session": session, "text": text}}, {"expect": {"event": ended}}]


def steps(scale: int) -> list[Steps]:
    return [[OPEN, *turn("s") * (200 * scale)]]


def sessions(scale: int) -> list[Steps]:
    names = [f"s{number}" for number in range(30 * scale)]
    opening: Steps = [{"open-session": {"session": name, "provider": "codex"}} for name in names]
    return [opening + [step for name in names for step in turn(name)]]


def frame_size(scale: int) -> list[Steps]:
    event = {"method": "something/new", "params": {"$repeat": "x", "size": scale << 20}}
    return [[OPEN, *[{"tell": {"to": "codex", "emit": event}}] * 5, *turn("s")]]


def files(scale: int) -> list[Steps]:
    return [[OPEN, *turn("s")]] * (100 * scale)


def cost(scenarios: list[Steps]) -> tuple[float, float]:
    """The least CPU seconds and peak KiB of three runs."""
    with tempfile.TemporaryDirectory() as folder:
        for number, body in enumerate(scenarios):
            given = {"settings": {"sessions": {"frame_limit": "64MiB"}}}
            scenario = {"format": 1, "id": f"BIG-{number}", "given": given, "steps": body}
            Path(folder, f"{number}.yaml").write_text(json.dumps(scenario, indent=1))
        command = [sys.executable, "-S", "-c", MEASURE, SESSIM, "run", folder, "--jobs=1", "--seed=1"]
        outputs = [subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split() for _ in range(3)]
    return min(float(words[-2]) for words in outputs), min(float(words[-1]) for words in outputs)


def scaling() -> list[Row]:
    def row(what: str, make: Callable[[int], list[Steps]]) -> Row:
        (small_time, small_memory), (time, memory) = cost(make(1)), cost(make(10))
        figure = f"{time / small_time:.1f} times the time, {memory / small_memory:.1f} times the memory"
        return Row(f"Ten times the {what}", "at most 12 times", figure)

    return [
        row("steps (400 to 4,000)", steps),
        row("sessions (30 to 300)", sessions),
        row("frame size (1 to 10 MiB)", frame_size),
        row("scenario files (100 to 1,000)", files),
    ]


def memory() -> list[Row]:
    def peak_mib(pid: int) -> float:
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    peaks = []
    command = [SESSIM, "explore", "--seed=100001", "--for=602s", "--jobs=1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as explorer:
        for _ in range(10):
            time.sleep(60)
            peaks.append(peak_mib(explorer.pid))
        result = json.loads(explorer.communicate()[0])
    if explorer.returncode != 0:
        raise SystemExit(f"the exploration failed: {result['results']}")
    figure = f"a peak of {peaks[0]:.0f} MiB after one minute, {peaks[4]:.0f} after five, {peaks[9]:.0f} after ten"
    figure += f" and {result['runs']:,} runs"
    return [Row("`explore` for ten minutes", "under 200 MiB a job, and flat", figure)]
