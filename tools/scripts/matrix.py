#!/usr/bin/env python3
"""Writes docs/provider-results.md from tools/baselines, and checks those against the pinned providers.

A failure is published with its note from tools/baselines/NAME.yaml, which says what the exchange showed. A must
that fails also needs a script in tools/reproductions that shows the fault without sessim.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from targets import ROOT, TARGETS, Json, Target, sessim, target

PAGE = ROOT / "docs/provider-results.md"
HEAD = """<!-- Generated from tools/baselines by tools/scripts/matrix.py. -->

# Results of real providers

[Real providers](providers.md) says how these tables are made, and how to read them.
"""
WORDS = {"pass": "pass", "skip": "–", "fail": "**fail**", "flaky": "**flaky**"}
# The script for each must that a provider fails, with its arguments before the provider's command.
REPRODUCTIONS = {
    ("gemini", "ACP-TOOL-1"): "relative_path.py",
    ("opencode-acp", "ACP-CANCEL-6"): "stopped_turn.py cancel",
    ("vibe", "ACP-CANCEL-6"): "stopped_turn.py cancel",
    ("vibe", "ACP-CLOSE-2"): "stopped_turn.py close",
    ("opencode", "OPENCODE-WIRE-1"): "error_body.py",
    ("kilo", "OPENCODE-WIRE-1"): "error_body.py",
}
# How often a script is tried if the baseline calls its fault a race.
ATTEMPTS = 5


@dataclass(frozen=True)
class Result:
    check: Json
    verdict: str
    note: str

    def fails(self, level: str) -> bool:
        return self.verdict in ("fail", "flaky") and self.check["level"] == level


def results_of(provider: Target, checks: list[Json]) -> list[Result]:
    """What its baseline says of each check. An entry is on one line, as `--write-baseline` leaves it."""
    listed = {
        check: (verdict, json.loads(note) if note.startswith('"') else note)
        for verdict, lines in re.findall(r"^(\w+):\n((?:  .*\n)*)", provider.baseline().read_text(), re.MULTILINE)
        for check, note in re.findall(r"^  ([\w-]+): (.*)$", lines, re.MULTILINE)
    }
    own = [check for check in checks if check.get("protocol") == provider.protocol]
    if strangers := set(listed) - {check["id"] for check in own}:
        sys.exit(f"{provider.baseline()}: no check has the id {min(strangers)}")
    return [Result(check, *listed.get(check["id"], ("pass", ""))) for check in own]


def reproduction(provider: Target, result: Result) -> list[str]:
    words = REPRODUCTIONS.get((provider.name, result.check["id"]), "").split()
    return words or sys.exit(f"{provider.title} fails the must {result.check['id']}, and no script reproduces that")


def surprises(provider: Target, results: list[Result], options: argparse.Namespace) -> Iterator[str]:
    """Where the provider differs from its baseline, under sessim or without it."""
    for ran in provider.report(options.sessim, options.providers, options.reports, again=True)["results"]:
        if ran["verdict"] not in ("pass", "skip", "expected-fail"):
            yield f"{provider.name} {ran['id']}: {ran['verdict']}: {ran['message']}"
    folder = ROOT / "tools/reproductions"
    for result in (each for each in results if each.fails("must")):
        script, *arguments = reproduction(provider, result)
        command = [str(folder / "offline"), str(folder / script), *arguments]
        command += provider.command(options.providers.resolve())
        attempts = range(ATTEMPTS if result.verdict == "flaky" else 1)
        if all(subprocess.run(command, check=False).returncode for _ in attempts):
            yield f"{provider.name} {result.check['id']}: {script} does not reproduce it"


def row(*cells: object) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def table(title: str, *headings: str) -> list[str]:
    return ["", f"## {title}", "", row(*headings), "|---" * len(headings) + "|"]


def link(check: Json) -> str:
    return f"[{check['id']}](../crates/conformance/{check['file']})"


def render(matrix: dict[Target, list[Result]]) -> str:
    lines = table("Totals", "Provider", "Package", "Protocol", "Pass", "Must fails", "Should fails", "Skip")
    for provider, results in matrix.items():
        verdicts = [result.verdict for result in results]
        failed = (sum(result.fails(level) for result in results) for level in ("must", "should"))
        counts = verdicts.count("pass"), *failed, verdicts.count("skip")
        lines.append(row(provider.title, f"`{provider.package()}`", provider.protocol, *counts))
    for level, more in (("must", ["Without sessim"]), ("should", [])):
        lines += table(f"Failed {level}s", "Provider", "Check", "What the exchange shows", *more)
        for provider, result in ((one, each) for one in matrix for each in matrix[one] if each.fails(level)):
            cells = [result.note + (" It is a race, so a run may pass." if result.verdict == "flaky" else "")]
            if more:
                words = reproduction(provider, result)
                cells.append(f"[`{' '.join(words)}`](../tools/reproductions/{words[0]})")
            lines.append(row(provider.title, link(result.check), *cells))
    for protocol in dict.fromkeys(provider.protocol for provider in matrix):
        columns = [provider for provider in matrix if provider.protocol == protocol]
        lines += table(protocol, "Check", "Level", "What it asks", *(each.title for each in columns))
        for across in zip(*(matrix[provider] for provider in columns), strict=True):
            check = across[0].check
            lines.append(row(link(check), check["level"], check["summary"], *(WORDS[each.verdict] for each in across)))
    return HEAD + "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("providers", nargs="?", type=Path, help="the folder that install-providers filled, to run them")
    parser.add_argument("names", nargs="*", help="run only these")
    parser.add_argument("--sessim", default="sessim")
    parser.add_argument("--reports", type=Path, default=ROOT / "target/matrix", help="where the JSON reports are kept")
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date, and write nothing")
    options = parser.parse_args()
    checks = sessim(options.sessim, "list", "checks")["items"]
    matrix = {provider: results_of(provider, checks) for provider in TARGETS}
    chosen = ([target(name) for name in options.names] or TARGETS) if options.providers else []
    if found := [line for provider in chosen for line in surprises(provider, matrix[provider], options)]:
        sys.exit("\n".join([*found, f"Read each exchange in {options.reports}, then fix the check or the baseline."]))
    if not options.check:
        PAGE.write_text(render(matrix))
    elif PAGE.read_text() != render(matrix):
        sys.exit(f"{PAGE} is out of date: check the providers, and run {sys.argv[0]}")


if __name__ == "__main__":
    main()
