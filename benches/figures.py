#!/usr/bin/env python3
"""Measures the release binary and writes the table in docs/figures.md. Run it on an idle machine.

Usage: benches/figures.py [SESSIM]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs" / "figures.md"
TABLE_START = "<!-- The rest is written by benches/figures.py. -->"
SESSIM = sys.argv[1] if len(sys.argv) > 1 else "target/release/sessim"
LAST_CORE_ROWS = {"FRAME": 3, "CRED": 9, "CELL": 11, "QUEUE": 6, "OWN": 19}
CORE = [f"{area}-{row}" for area, last in LAST_CORE_ROWS.items() for row in range(1, last + 1)]
ON_BOTH_WORLDS = ["FRAME-1", "FRAME-2", "CRED-4", "CRED-5", "CELL-2", "CELL-10", "OWN-1", "OWN-6", "OWN-12"]


def report(*args: str) -> Any:
    return json.loads(subprocess.run([SESSIM, *args, "--json"], capture_output=True, check=True).stdout)


def run(ids: list[str], *args: str) -> Any:
    return report("run", "--jobs", "1", *args, *(word for each in ids for word in ("--only", each)))


def ms_per_run(result: Any) -> float:
    return float(result["wall_ms"] / result["runs"])


def best_seconds(command: str, repeats: int = 5) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def scenarios() -> list[tuple[str, str]]:
    whole = best_seconds(f"{SESSIM} run --jobs 1 " + " ".join(f"--only {each}" for each in CORE))
    median = statistics.median(map(ms_per_run, run(CORE, "--seeds", "20")["results"]))
    simulated = [ms_per_run(result) for result in run(ON_BOTH_WORLDS, "--seeds", "20")["results"]]
    real = [ms_per_run(result) for result in run(ON_BOTH_WORLDS, "--world", "os")["results"]]
    ratio = statistics.median(slow / fast for slow, fast in zip(real, simulated, strict=True))
    return [
        (f"The {len(CORE)} core scenarios on one core, whole command, best of five", f"{whole:.2f} s"),
        ("The median core scenario over 20 seeds, with trace and invariants", f"{1000 / median:.0f} runs a second"),
        (
            f"{len(ON_BOTH_WORLDS)} scenarios from four areas, simulated against `--world os`",
            f"{ratio:.0f} times faster at the median, {sum(real) / sum(simulated):.0f} in total",
        ),
    ]


def exploration() -> list[tuple[str, str]]:
    one, two = (min((report("explore", "--seeds", "1000", "--jobs", jobs) for _ in range(3)), key=ms_per_run) for jobs in "12")
    steps = statistics.median(int(count) for count, runs in one["exploration"]["runs_by_steps"].items() for _ in range(runs))
    faulty = one["exploration"]["runs_with_faults"] / one["runs"]
    return [
        (
            f"`explore` on one core, best of three; {steps:g} steps in the median run, a fault in {faulty:.0%}",
            f"{1000 / ms_per_run(one):.0f} runs a second",
        ),
        ("The same with two jobs", f"{ms_per_run(one) / ms_per_run(two):.2f} times faster"),
    ]


def wrap() -> list[tuple[str, str]]:
    with tempfile.NamedTemporaryFile() as stream:
        stream.write((json.dumps({"text": "x" * 1011}) + "\n").encode() * 102_400)
        stream.flush()
        bare, wrapped = (best_seconds(f"cat {stream.name} | {command} | cat") for command in ("cat", f"{SESSIM} wrap -- cat"))
    return [("`wrap -- cat` with no faults on 100 MiB, against `cat`, best of five", f"{wrapped / bare:.1f} times the time")]


def main() -> None:
    rows = [f"| {measure} | {figure} |" for measure, figure in scenarios() + exploration() + wrap()]
    introduction = PAGE.read_text().split(TABLE_START)[0]
    PAGE.write_text("\n".join([introduction + TABLE_START, "", "| Measure | Figure |", "|---|---|", *rows, ""]))


if __name__ == "__main__":
    main()
