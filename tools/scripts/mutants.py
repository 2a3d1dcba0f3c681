#!/usr/bin/env python3
"""Tries the scenarios and, apart, exploration on a seeded sample of cargo-mutants' mutants of the runtime.

A build for each mutant would take hours. So `plant` gives each sampled function its mutated bodies
beside the real one, chosen by an environment variable, and one build serves all. That overwrites
the runtime in SCRATCH, which must be a clone with no work in it. $CARGO replaces the command that compiles.
"""

import argparse
import hashlib
import json
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SWITCH = """
pub(crate) fn mutant() -> u32 {
    static CHOSEN: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    *CHOSEN.get_or_init(|| std::env::var("MUTANT").map_or(0, |number| number.parse().unwrap()))
}
"""
CARGO = shlex.split(os.environ.get("CARGO", "cargo"))
# Thousands of runs repay a little optimisation.
CRATES = ("fakes", "harness", "runtime", "runtime-subject", "wire", "world")
OPTIMISED = [f"--config=profile.dev.package.sessim-{name}.opt-level=1" for name in CRATES]
SOURCE = Path("crates/runtime/src")
SAMPLES = Path("target/mutants.json")
BINARY = "target/debug/sessim"
# Some of the listed mutants do not compile.
DRAWN_PER_WANTED = 2
MEMORY_LIMIT = 4 << 30


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    file: str
    body: tuple[int, int]
    mutated: str


def offsets(text: str, span: Any) -> tuple[int, int]:
    lines = text.split("\n")
    start, end = (sum(len(line) + 1 for line in lines[: span[at]["line"] - 1]) for at in ("start", "end"))
    return start + span["start"]["column"] - 1, end + span["end"]["column"] - 1


def body_of(text: str, function: Any) -> tuple[int, int]:
    """What is between the function's braces. Under rustfmt, the first one ends a line."""
    start, end = offsets(text, function["span"])
    head = re.search(r"^[^/\n]*\bfn .*?\{\n", text[start:end], re.MULTILINE | re.DOTALL)
    if head is None:
        sys.exit(f"cannot find the body of {function['function_name']}")
    return start + head.end(), end - 1


def digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def listed() -> list[Mutant]:
    """A mutant's number does not depend on its line, so a sample outlasts edits elsewhere."""
    command = ["cargo", "mutants", "--list", "--json", "--package", "sessim-runtime"]
    seen: Counter[str] = Counter()
    mutants = []
    for entry in json.loads(subprocess.check_output(command)):
        text = Path(entry["file"]).read_text()
        is_planted = entry["genre"] != "FnValue" and "planted(" in text.split("\n")[entry["span"]["start"]["line"] - 1]
        if is_planted or not entry["function"]:
            continue
        (start, end), (cut, resume) = body_of(text, entry["function"]), offsets(text, entry["span"])
        # A deleted field of a struct literal takes its comma with it.
        rest = text[resume:end].removeprefix("," if entry["genre"] == "StructField" else "")
        kind = re.sub(r":\d+:\d+:", "", entry["name"])
        seen[kind] += 1
        mutated = text[start:cut] + entry["replacement"] + rest
        mutants.append(Mutant(digest(f"{kind} {seen[kind]}"), entry["name"], entry["file"], (start, end), mutated))
    return mutants


def write_sources(mutants: set[Mutant]) -> None:
    subprocess.check_call(["git", "checkout", "--quiet", SOURCE])
    arms: dict[tuple[str, tuple[int, int]], str] = defaultdict(str)
    for mutant in sorted(mutants, key=lambda mutant: mutant.number):
        arm = f"{mutant.number} => {{ // mutant {mutant.number}\n{mutant.mutated}\n}} // mutant {mutant.number}\n"
        arms[mutant.file, mutant.body] += arm
    for (file, (start, end)), mutated in sorted(arms.items(), reverse=True):
        text = Path(file).read_text()
        # The real body comes first, so that a mutant of another type is the one that gets the error.
        numbers = " | ".join(re.findall(r"^(\d+) => \{ // mutant", mutated, re.MULTILINE))
        real = f"chosen if !matches!(chosen, {numbers}) => {{\n{text[start:end]}\n}}\n"
        switch = f"match crate::mutant() {{\n{real}{mutated}_ => unreachable!(),\n}}\n"
        Path(file).write_text(text[:start] + switch + text[end:])
    (SOURCE / "lib.rs").write_text((SOURCE / "lib.rs").read_text() + SWITCH)


def mutant_at(file: str, line: int) -> int | None:
    lines = Path(file).read_text().split("\n") if Path(file).is_file() else []
    markers = re.findall(r"// mutant (\d+)$", "\n".join(lines[: line - 1]), re.MULTILINE)
    return int(markers[-1]) if len(markers) % 2 else None


def compiling(mutants: set[Mutant]) -> set[Mutant]:
    while True:
        write_sources(mutants)
        command = [*CARGO, "check", "--lib", "--package", "sessim-runtime", "--message-format=json"]
        checked = subprocess.run(command, capture_output=True, text=True, check=False)
        if checked.returncode == 0:
            return mutants
        messages = [json.loads(line).get("message") or {} for line in checked.stdout.splitlines()]
        errors = [message for message in messages if message.get("level") == "error"]
        spans = [span for error in errors for span in error["spans"]]
        broken = {mutant_at(span["file_name"], span["line_start"]) for span in spans} - {None}
        if not broken:
            sys.exit("no mutant explains this:\n" + "".join(error["rendered"] for error in errors) + checked.stderr)
        mutants = {mutant for mutant in mutants if mutant.number not in broken}


def plant(seeds: list[int], count: int) -> None:
    subprocess.check_call(["git", "checkout", "--quiet", SOURCE])
    mutants = listed()
    drawn = {
        seed: sorted(mutants, key=lambda mutant: digest(f"{seed} {mutant.number}"))[: count * DRAWN_PER_WANTED]
        for seed in seeds
    }
    viable = compiling({mutant for draw in drawn.values() for mutant in draw})
    samples = {seed: [mutant for mutant in draw if mutant in viable][:count] for seed, draw in drawn.items()}
    write_sources({mutant for sample in samples.values() for mutant in sample})
    SAMPLES.write_text(json.dumps({seed: {m.number: m.name for m in sample} for seed, sample in samples.items()}))
    subprocess.check_call([*CARGO, "build", "--quiet", "--package", "sessim", "--bin", "sessim", *OPTIMISED])
    print(f"{len(mutants)} mutants listed; planted: {[len(sample) for sample in samples.values()]}")


def first_failure(number: str, *args: str) -> str | None:
    """A mutant may fail every scenario, so the first failure ends the run."""
    environment = {**os.environ, "MUTANT": number}
    command = [BINARY, *args, "--jobs", "1"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as run:
        failure = next((line.split()[1] for line in run.stdout or [] if line.startswith("FAIL ")), None)
        if failure:
            run.kill()
        return failure or (f"exit-{run.returncode}" if run.wait() else None)


def attempt(seed: int, explore_seeds: int, only: list[str]) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    sample = json.loads(SAMPLES.read_text())[str(seed)]
    sample = {number: name for number, name in sample.items() if number in only or not only}
    with tempfile.TemporaryDirectory() as out:
        # Naming a seed turns the snapshots off, which would catch any change of behaviour.
        ways = [("run", "scenarios", "--seed", "0"), ("explore", "--seeds", str(explore_seeds), "--out", out)]
        ways = ways if explore_seeds else ways[:1]
        if failures := [failure for way in ways if (failure := first_failure("0", *way))]:
            sys.exit(f"{failures[0]} fails with no mutant")
        caught = []
        for number, name in sample.items():
            caught.append([first_failure(number, *way) for way in ways])
            print(number, *(failure or "-" for failure in caught[-1]), name, sep="\t", flush=True)
    scenarios, exploration = sum(any(row[:1]) for row in caught), sum(any(row[1:]) for row in caught)
    print(f"Of {len(caught)}: scenarios {scenarios}, exploration {exploration}, either {sum(map(any, caught))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", metavar="SCRATCH")
    commands = parser.add_subparsers(dest="command", required=True)
    planting = commands.add_parser("plant", help="draw a sample for each seed, and build them all")
    planting.add_argument("seeds", type=int, nargs="+")
    planting.add_argument("--count", type=int, default=40, help="mutants in each sample")
    trying = commands.add_parser("try", help="print what catches each mutant of one sample")
    trying.add_argument("seed", type=int)
    trying.add_argument("--explore", type=int, default=1000, help="seeds to explore for each mutant; 0 for none")
    trying.add_argument("--only", nargs="+", default=[], metavar="NUMBER")
    args = parser.parse_args()
    if Path(args.scratch).resolve() == Path(__file__).resolve().parents[2]:
        parser.error("SCRATCH must be another clone, since its runtime is overwritten")
    os.chdir(args.scratch)
    if args.command == "plant":
        plant(args.seeds, args.count)
    else:
        attempt(args.seed, args.explore, args.only)


if __name__ == "__main__":
    main()
