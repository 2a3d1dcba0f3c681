"""How time and memory grow with the size of the work, and with its length."""

import json
import statistics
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


def turns(provider: str, count: int) -> Steps:
    return [{"open-session": {"session": "s", "provider": provider}}, *turn("s") * count]


def acp_turns(count: int) -> Steps:
    def call(number: int, method: str, params: object, result: object = "$any") -> Steps:
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        answer = {"frame": {"json": {"id": number, "result": result}}}
        return [{"send": {"to": "acp", "json": request}}, {"expect": {"event": answer}}]

    prompt = {"sessionId": "$session", "prompt": [{"type": "text", "text": "hello"}]}
    return [
        {"start": "acp"},
        *call(0, "initialize", {"protocolVersion": 1}),
        *call(1, "session/new", {"cwd": "$root", "mcpServers": []}, {"sessionId": {"$save": "session"}}),
        *[step for number in range(count) for step in call(2 + number, "session/prompt", prompt)],
    ]


def claude_turns(count: int) -> Steps:
    args = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    prompt = {"send": {"to": "claude", "json": {"type": "user", "message": {"role": "user", "content": "hello"}}}}
    result = {"expect": {"event": {"frame": {"json": {"type": "result"}}}}}
    return [{"start": {"program": "claude", "args": args}}, *[prompt, result] * count]


def cells(count: int) -> Steps:
    def cell(name: str) -> Steps:
        execute = {"as": name, "session": "s", "tools": [{"name": "ask"}], "source": "await tools.ask()"}
        reply = {"callback": "tool/call", "result": name}
        return [{"cell-execute": execute}, {"reply": reply}, {"expect": {"result": name}}]

    return [step for number in range(count) for step in cell(f"c{number}")]


def runs(count: int) -> Steps:
    return [{"sandboxes": {"box": {}}}, *[{"run": {"sandbox": "box", "prompt": "hello"}}] * count]


def handoffs(count: int) -> Steps:
    there_and_back = [{"handoff": {"session": "s", "to": kind}} for kind in ("terminal", "native")]
    return [OPEN, *there_and_back * (count // 2)]


def sessions(provider: str, count: int) -> Steps:
    names = [f"s{number}" for number in range(count)]
    opening: Steps = [{"open-session": {"session": name, "provider": provider}} for name in names]
    return opening + [step for name in names for step in turn(name)]


def processes(count: int) -> Steps:
    return [{"start": "puppet"}] * count


def frames(mebibytes: int) -> Steps:
    event = {"method": "something/new", "params": {"$repeat": "x", "size": mebibytes << 20}}
    return [OPEN, *[{"tell": {"to": "codex", "emit": event}}] * 5, *turn("s")]


def write(folder: str, scenarios: list[Steps]) -> None:
    for number, body in enumerate(scenarios):
        given = {"settings": {"sessions": {"frame_limit": "64MiB"}}}
        scenario = {"format": 1, "id": f"BIG-{number}", "given": given, "steps": body}
        Path(folder, f"{number}.yaml").write_text(json.dumps(scenario, indent=1))


def results(folder: str, count: int) -> list[str]:
    """Writes that many files of 50 results, and gives the command that merges them."""
    totals = {"passed": 50, "failed": 0, "skipped": 0, "inconclusive": 0, "runs": 50, "simulated_ms": 0, "wall_ms": 1}
    paths = [Path(folder, f"{number}.json") for number in range(count)]
    for path in paths:
        passes = [{"id": f"A-{path.stem}-{each}", "verdict": "pass", "runs": 1, "wall_ms": 1} for each in range(50)]
        path.write_text(json.dumps({"format": 1, **totals, "results": passes}))
    return ["merge", *map(str, paths)]


def cost(arguments: list[str]) -> tuple[float, float]:
    """CPU seconds and peak KiB."""
    command = [sys.executable, "-S", "-c", MEASURE, SESSIM, *arguments]
    *_, seconds, peak = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), float(peak)


def scaling() -> list[Row]:
    def row(what: str, size: int, make: Callable[[int], list[Steps]]) -> Row:
        def prepare(folder: str, count: int) -> list[str]:
            write(folder, make(count))
            return ["run", folder, "--jobs=1", "--seed=1"]

        return compare(what, size, prepare)

    def compare(what: str, size: int, prepare: Callable[[str, int], list[str]]) -> Row:
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            small, large = prepare(first, size), prepare(second, 10 * size)
            # They take turns, so that a change in the machine's speed meets both.
            pairs = [(cost(small), cost(large)) for _ in range(9)]
        time, memory = (statistics.median(more[part] / less[part] for less, more in pairs) for part in (0, 1))
        figure = f"{time:.1f} times the time, {memory:.1f} times the memory"
        return Row(f"Ten times the {what} ({size} to {10 * size:,})", figure)

    return [
        row("steps: Codex turns", 200, lambda count: [turns("codex", count)]),
        row("steps: OpenCode turns", 200, lambda count: [turns("opencode", count)]),
        row("steps: ACP turns", 200, lambda count: [acp_turns(count)]),
        row("steps: Claude turns", 200, lambda count: [claude_turns(count)]),
        row("steps: cells that call a tool", 100, lambda count: [cells(count)]),
        row("steps: sandbox runs", 50, lambda count: [runs(count)]),
        row("steps: handoffs", 100, lambda count: [handoffs(count)]),
        row("sessions of Codex", 30, lambda count: [sessions("codex", count)]),
        row("sessions of OpenCode", 30, lambda count: [sessions("opencode", count)]),
        row("live processes", 300, lambda count: [processes(count)]),
        row("live sessions", 300, lambda count: [sessions("codex", count)]),
        row("frame size in MiB", 1, lambda size: [frames(size)]),
        row("scenario files", 100, lambda count: [turns("codex", 1)] * count),
        compare("files given to `merge`", 40, results),
    ]


def transcript(path: Path, mebibytes: int) -> None:
    """Writes a Claude Code transcript in which each turn reads four files."""
    source = "".join(f"export const item{line} = read(input, {line});\n" for line in range(80))
    with path.open("w") as file:

        def add(kind: str, **block: object) -> None:
            record = {"type": kind, "sessionId": "s", "uuid": str(file.tell()), "cwd": "/home/ada/app"}
            print(json.dumps({**record, "message": {"role": kind, "content": [block]}}), file=file)

        while file.tell() < mebibytes << 20:
            add("user", type="text", text="What do these files do?")
            for call in (f"toolu_{file.tell()}_{number}" for number in range(4)):
                add("assistant", type="tool_use", id=call, name="Read", input={"file_path": f"/home/ada/app/{call}"})
                add("user", type="tool_result", tool_use_id=call, content=source)
            add("assistant", type="text", text="They read their input. " * 20)


def imports() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        costs = []
        for mebibytes in (10, 100):
            transcript(Path(folder, "log.jsonl"), mebibytes)
            costs.append(cost(["import", f"{folder}/log.jsonl", "-o", f"{folder}/{mebibytes}.yaml"]))
    (less_time, less_peak), (time, peak) = costs
    figure = f"{time:.1f} s and {peak / 1024:.0f} MiB: {time / less_time:.1f} times the time"
    figure += f" and {peak / less_peak:.1f} times the memory of 10 MiB"
    return [Row("`import` of a 100 MiB transcript", figure)]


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
    return [Row("`explore` for ten minutes", figure)]
