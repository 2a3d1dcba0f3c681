"""Runs a second, and each pair side by side."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from measuring import ROOT, SESSIM, Row, ms_per_run, report, seconds

LAST_CORE_ROWS = {"FRAME": 3, "CRED": 9, "CELL": 11, "QUEUE": 6, "OWN": 19}
CORE = [f"--only={area}-{row}" for area, last in LAST_CORE_ROWS.items() for row in range(1, last + 1)]


def engines() -> list[Row]:
    command = ["cargo", "run", "--quiet", "--release", "--locked", "--", "25"]
    ms = json.loads(
        subprocess.run(command, cwd=ROOT / "tools/benches/engines", stdout=subprocess.PIPE, check=True).stdout
    )
    ours, turmoil, floor = ms["sessim"], ms["turmoil"], ms["tokio"]
    return [
        Row(
            "HTTP and SSE for 60 simulated seconds, against `turmoil::Sim`",
            f"{turmoil / ours:.0f} times: {ours:.2f} ms against {turmoil:.0f} ms",
        ),
        Row(
            "The same with tracing, against bare paused tokio",
            f"{ours / floor:.1f} times: {ours:.2f} ms against {floor:.2f} ms",
        ),
    ]


def worlds() -> list[Row]:
    run = ["run", str(ROOT / "scenarios"), "--jobs=1"]
    real = [result for result in report(*run, "--world=os")["results"] if result["verdict"] == "pass"]
    simulated = {result["id"]: ms_per_run(result) for result in report(*run, "--seed=0")["results"]}
    pairs = [(ms_per_run(result), simulated[result["id"]]) for result in real]
    median = statistics.median(slow / fast for slow, fast in pairs)
    total = sum(slow for slow, _ in pairs) / sum(fast for _, fast in pairs)
    figure = f"{median:.0f} times at the median, {total:.0f} in total, over {len(pairs)} scenarios"
    return [Row("Simulated against `--world os`", figure)]


def core() -> list[Row]:
    whole = min(seconds([SESSIM, "run", "--jobs=1", *CORE]) for _ in range(5))
    median = min(
        statistics.median(map(ms_per_run, report("run", "--jobs=1", "--seeds=20", *CORE)["results"])) for _ in range(3)
    )
    return [
        Row("The median core scenario on one core", f"{1000 / median:,.0f} runs a second"),
        Row("All core scenarios on one core, whole command", f"{whole:.2f} s"),
    ]


def explore() -> list[Row]:
    rounds = [[report("explore", "--seeds=1000", f"--jobs={jobs}") for jobs in (1, 2)] for _ in range(5)]
    one, two = (min(reports, key=ms_per_run) for reports in zip(*rounds, strict=True))
    by_steps = one["exploration"]["runs_by_steps"]
    steps = statistics.median(int(count) for count, runs in by_steps.items() for _ in range(runs))
    faulty = one["exploration"]["runs_with_faults"] / one["runs"]
    return [
        Row(
            "`explore` on one core",
            f"{1000 / ms_per_run(one):.0f} runs a second; {steps:g} steps in the median run, a fault in {faulty:.0%}",
        ),
        Row("Two jobs against one", f"{ms_per_run(one) / ms_per_run(two):.2f} times"),
    ]


def wrap() -> list[Row]:
    middles = [
        "cat",
        "$0 wrap -- cat",
        "$0 wrap --faults none.json -- cat",
        "$0 wrap --faults all.json -- cat",
        "cat | cat | cat",
        "$0 wrap --record session.jsonl -- cat",
        "tee -a session.jsonl | cat | tee -a session.jsonl",
    ]
    line = json.dumps({"method": "item/agentMessage/delta", "params": {"delta": "word " * 192}}) + "\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stream").write_text(line * ((100 << 20) // len(line)))
        for file, method in [("none.json", "turn/completed"), ("all.json", "item/agentMessage/delta")]:
            rule = {"on": {"provider": {"method": method}}, "chance": 0, "do": "drop"}
            (folder / file).write_text(json.dumps({"faults": rule}))

        def once(middle: str) -> float:
            (folder / "session.jsonl").unlink(missing_ok=True)
            return seconds(["sh", "-c", f"cat stream | {middle} | cat", SESSIM], folder)

        rounds = [[once(middle) for middle in middles] for _ in range(5)]
    bare, *others = map(min, zip(*rounds, strict=True))
    plain, none, every, cats, recording, tees = (f"{taken / bare:.1f}" for taken in others)
    return [
        Row("`wrap` on 100 MiB, against `cat`", f"{plain} times"),
        Row(
            "`wrap --faults`",
            f"{none} times if no message is selected, {every} if each is; two more `cat`s take {cats}",
        ),
        Row("`wrap --record`", f"{recording} times; two `tee`s to a file take {tees}"),
    ]
