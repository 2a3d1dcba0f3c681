#!/usr/bin/env python3
"""Tries the scenarios, then exploration, on a seeded sample of cargo-mutants' mutants of src/runtime.

Usage: scripts/mutants.py SCRATCH_CLONE [COUNT [SEED]]

A build for each mutant would take an hour. So each sampled function gets both of its bodies, chosen
by an environment variable, and one build serves all. That rewrites SCRATCH_CLONE's sources.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SWITCH = """
pub(crate) fn mutant() -> usize {
    static CHOSEN: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CHOSEN.get_or_init(|| std::env::var("MUTANT").map_or(0, |number| number.parse().unwrap()))
}
"""
EXPLORE_SEEDS = "3000"


@dataclass
class Mutant:
    number: int
    name: str
    file: str
    body: tuple[int, int]
    mutated: str


def offsets(text: str, span: Any) -> tuple[int, int]:
    lines = text.split("\n")
    start, end = (sum(len(line) + 1 for line in lines[: at["line"] - 1]) + at["column"] - 1 for at in (span["start"], span["end"]))
    return start, end


def sample(count: int, seed: int) -> list[Mutant]:
    """At most one mutant a function. Planted defects, marks and log lines are not behaviour."""
    listing = subprocess.check_output(["cargo", "mutants", "--list", "--json", "--file", "src/runtime/**", "--package", "sessim"])
    candidates = [entry for entry in json.loads(listing) if entry["function"]]

    def function(entry: Any) -> str:
        return f"{entry['file']} {entry['function']['span']}"

    bodies = {function(entry): entry["span"] for entry in candidates if entry["genre"] == "FnValue"}
    random.Random(seed).shuffle(candidates)
    chosen: list[Mutant] = []
    for entry in candidates:
        text = Path(entry["file"]).read_text()
        if len(chosen) == count or function(entry) not in bodies:
            continue
        if "planted(" in text.split("\n")[entry["span"]["start"]["line"] - 1]:
            continue
        (start, end), (cut, resume) = offsets(text, bodies.pop(function(entry))), offsets(text, entry["span"])
        mutated = text[start:cut] + entry["replacement"] + text[resume:end]
        chosen.append(Mutant(len(chosen) + 1, entry["name"], entry["file"], (start, end), mutated))
    return chosen


def plant(mutants: list[Mutant]) -> dict[int, tuple[str, range]]:
    """Returns each mutant's file and lines."""
    subprocess.check_call(["git", "checkout", "--quiet", "src"])
    for mutant in sorted(mutants, key=lambda mutant: mutant.body, reverse=True):
        text, (start, end) = Path(mutant.file).read_text(), mutant.body
        both = f"if crate::mutant() == {mutant.number} {{\n{mutant.mutated}\n}} /* {mutant.number} */ else {{\n{text[start:end]}\n}}"
        Path(mutant.file).write_text(text[:start] + both + text[end:])
    Path("src/lib.rs").write_text(Path("src/lib.rs").read_text() + SWITCH)

    def lines(mutant: Mutant) -> range:
        text = Path(mutant.file).read_text()
        first = text[: text.index(f"crate::mutant() == {mutant.number} ")].count("\n") + 1
        return range(first, first + 2 * mutant.mutated.count("\n") + 8)

    return {mutant.number: (mutant.file, lines(mutant)) for mutant in mutants}


def viable(mutants: list[Mutant]) -> list[Mutant]:
    """Plants those that compile."""
    while True:
        places = plant(mutants)
        checked = subprocess.run(["cargo", "check", "--lib", "--message-format=json"], capture_output=True, text=True, check=False)
        if checked.returncode == 0:
            return mutants
        messages = [json.loads(line).get("message") or {} for line in checked.stdout.splitlines()]
        spans = [span for message in messages if message.get("level") == "error" for span in message["spans"]]
        broken = {number for number, (file, lines) in places.items() if any(s["file_name"] == file and s["line_start"] in lines for s in spans)}
        if not broken:
            sys.exit(f"cannot tell which mutant does not compile: {spans}")
        mutants = [mutant for mutant in mutants if mutant.number not in broken]


def first_failure(binary: str, mutant: Mutant, *args: str) -> str | None:
    environment = {**os.environ, "MUTANT": str(mutant.number)}
    command = [binary, *args, "--watchdog", "15s"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as run:
        failure = next((line.split()[1] for line in run.stdout or [] if line.startswith("FAIL ")), None)
        run.kill()
        return failure or ("a crash" if run.wait() not in (0, -9) else None)


def main() -> None:
    os.chdir(sys.argv[1])
    count, seed = ([int(argument) for argument in sys.argv[2:]] + [50, 1][len(sys.argv) - 2 :])[:2]
    subprocess.check_call(["git", "checkout", "--quiet", "src"])
    mutants = viable(sample(count, seed))
    subprocess.check_call(["cargo", "build", "--release", "--quiet"], stderr=subprocess.DEVNULL)
    binary = "target/release/sessim"
    with tempfile.TemporaryDirectory() as out:
        attempts = [("run",), ("explore", "--seeds", EXPLORE_SEEDS, "--out", out)]
        unmutated = Mutant(0, "", "", (0, 0), "")
        if failure := next(filter(None, (first_failure(binary, unmutated, *args) for args in attempts)), None):
            sys.exit(f"{failure} fails with no mutant")
        for mutant in mutants:
            catcher = next(filter(None, (first_failure(binary, mutant, *args) for args in attempts)), "MISSED")
            print(f"{mutant.number}\t{catcher}\t{mutant.name}", flush=True)


if __name__ == "__main__":
    main()
