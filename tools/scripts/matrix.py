#!/usr/bin/env python3
"""Checks the pinned providers and rewrites the results in docs/providers.md.

A failure is published only with its note from tools/baselines/NAME.yaml, which says what the exchange
showed. So the script stops at any result that differs from the baseline.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from targets import ROOT, TARGETS, Json, Target, sessim, target

MARKER = "<!-- tools/scripts/matrix.py writes the rest. -->"
WORDS = {"pass": "pass", "skip": "–", "expected-fail": "**fail**"}
FLAKY = " It is a race, so a run may pass."


def notes(provider: Target) -> dict[str, str]:
    """The baseline's failures. Each is on one line, as `--write-baseline` leaves it."""
    failures, _, flaky = provider.baseline().read_text().split("\nskip:")[0].partition("\nflaky:")
    return {
        check: (json.loads(note) if note.startswith('"') else note) + remark
        for lines, remark in ((failures, ""), (flaky, FLAKY))
        for check, note in re.findall(r"^  ([\w-]+): (.*)$", lines, flags=re.MULTILINE)
    }


def cell(provider: Target, result: Json) -> str:
    """A race reads the same whichever way it went."""
    return "**flaky**" if notes(provider).get(result["id"], "").endswith(FLAKY) else WORDS[result["verdict"]]


def row(*cells: object) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def table(*headings: str) -> list[str]:
    return ["", row(*headings), "|---" * len(headings) + "|"]


def render(reports: dict[Target, Json], checks: dict[str, Json]) -> str:
    lines = [
        "## Totals",
        *table("Provider", "Package", "Protocol", "Pass", "Must fails", "Should fails", "Skip", "Time"),
    ]
    for provider, report in reports.items():
        cells = [cell(provider, result) for result in report["results"]]
        failed = [checks[check]["level"] for check in notes(provider)]
        counts = cells.count("pass"), failed.count("must"), failed.count("should"), report["skipped"]
        seconds = f"{report['wall_ms'] / 1000:.0f} s"
        lines.append(row(provider.title, f"`{provider.package()}`", provider.protocol, *counts, seconds))
    lines += ["", "## Failures", *table("Provider", "Check", "Level", "What the exchange shows")]
    for provider in reports:
        lines += [row(provider.title, check, checks[check]["level"], note) for check, note in notes(provider).items()]
    for protocol in dict.fromkeys(provider.protocol for provider in reports):
        columns = [provider for provider in reports if provider.protocol == protocol]
        lines += ["", f"## {protocol}", *table("Check", "Level", "What it asks", *(each.title for each in columns))]
        for results in zip(*(reports[provider]["results"] for provider in columns), strict=True):
            check = checks[results[0]["id"]]
            verdicts = map(cell, columns, results)
            lines.append(
                row(
                    f"[{check['id']}](../crates/conformance/{check['file']})",
                    check["level"],
                    check["summary"],
                    *verdicts,
                )
            )
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("providers", type=Path, help="the folder that tools/scripts/install-providers filled")
    parser.add_argument("names", nargs="*", help="check only these again, and reuse the others' reports")
    parser.add_argument("--sessim", default="sessim")
    parser.add_argument("--reports", type=Path, default=ROOT / "target/matrix", help="where the JSON reports are kept")
    options = parser.parse_args()
    again = [target(name) for name in options.names] or TARGETS
    reports = {
        provider: provider.report(options.sessim, options.providers, options.reports, again=provider in again)
        for provider in TARGETS
    }
    surprises = [
        f"{provider.name} {result['id']}: {result['verdict']}: {result['message']}"
        for provider, report in reports.items()
        for result in report["results"]
        if result["verdict"] not in WORDS
    ]
    if surprises:
        sys.exit(
            "\n".join([*surprises, f"Read each exchange in {options.reports}, then fix the check or the baseline."])
        )
    checks = {check["id"]: check for check in sessim(options.sessim, "list", "checks")["items"]}
    page = ROOT / "docs/providers.md"
    page.write_text(f"{page.read_text().split(MARKER)[0]}{MARKER}\n\n{render(reports, checks)}")


if __name__ == "__main__":
    main()
