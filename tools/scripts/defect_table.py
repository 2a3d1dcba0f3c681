#!/usr/bin/env python3
"""Explores with each planted defect on, checks the shrunk file, and writes docs/defects-found.md.

Usage: tools/scripts/defect_table.py [SESSIM [SEEDS]]
"""

import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[2] / "docs" / "defects-found.md"
HEADING = """# Which defects exploration finds

<!-- Written by tools/scripts/defect_table.py. -->

Each row is `sessim explore --defect ID`: the seeds it took, and the steps of the shrunk file.
That file passes without the defect."""


@dataclass
class Find:
    seeds: int
    steps: int
    oracles: str
    pinned: bool


def sessim(binary: str, *args: str) -> tuple[int, Any]:
    done = subprocess.run([binary, *args, "--json"], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"sessim {' '.join(args)}: {done.stderr}")
    return done.returncode, json.loads(done.stdout)


def search(binary: str, defect: str, seeds: str) -> Find | None:
    with tempfile.TemporaryDirectory() as out:
        status, report = sessim(binary, "explore", "--defect", defect, "--seeds", seeds, "--out", out)
        if status == 0:
            return None
        failure = report["results"][0]
        file = failure["file"]
        if (sessim(binary, "run", file, "--defect", defect)[0], sessim(binary, "run", file)[0]) != (1, 0):
            sys.exit(f"{defect}: this should fail with the defect and only with it:\n{Path(file).read_text()}")
        oracles = ", ".join(failure["invariants"]) or "the run's end"
        pinned = "\nseed: 0\n" in Path(file).read_text()
        return Find(report["runs"], failure["steps"], oracles, pinned)


def main() -> None:
    binary = sys.argv[1] if len(sys.argv) > 1 else "target/release/sessim"
    seeds = sys.argv[2] if len(sys.argv) > 2 else "10000"
    defects = sessim(binary, "list", "defects")[1]["items"]
    rows: list[str] = []
    finds: list[Find] = []
    for defect in defects:
        find = search(binary, defect["id"], seeds)
        cells = f"{find.seeds} | {find.steps} | {find.oracles}" if find else "missed | |"
        rows.append(f"| `{defect['id']}` | {cells} |")
        finds += [find] if find else []
        print(rows[-1], file=sys.stderr)
    summary = (
        f"Found within {int(seeds):,} seeds: {len(finds)} of {len(defects)}. "
        f"The median shrunk file has {statistics.median(find.steps for find in finds):g} steps, "
        f"and {sum(find.pinned for find in finds)} of the files need no seed."
    )
    header = ["| Defect | Seeds | Steps | Caught by |", "|---|--:|--:|---|"]
    PAGE.write_text("\n".join([HEADING, "", summary, "", *header, *rows, ""]))


if __name__ == "__main__":
    main()
