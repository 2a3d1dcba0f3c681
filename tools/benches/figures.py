#!/usr/bin/env python3
"""Measures the release binary, and writes the table in docs/figures.md. Run it on an idle machine.

Usage: tools/benches/figures.py [PART...]

A part replaces its own rows. SESSIM names another binary than target/release/sessim.
"""

import sys

import growth
import guests
import hosts
import speed
from measuring import ROOT

PAGE = ROOT / "docs" / "figures.md"
HEAD = "| Measure | Target | Figure |\n|---|---|---|\n"
PARTS = [speed.engines, speed.worlds, speed.core, speed.explore, growth.scaling, growth.memory]
PARTS += [growth.imports, speed.wrap, hosts.hosts, guests.guests]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"there is no part {min(unknown)}; the parts are {', '.join(parts)}")
    for name in sys.argv[1:] or parts:
        measured = parts[name]()
        before, rest = PAGE.read_text().split(HEAD)
        table, after = rest.split("\n\n", 1)
        lines = {line.split("|")[1].strip(): line for line in table.splitlines()}
        for row in measured:
            lines[row.measure] = f"| {row.measure} | {row.target} | {row.figure} |"
            print(lines[row.measure], flush=True)
        PAGE.write_text(before + HEAD + "\n".join(lines.values()) + "\n\n" + after)


if __name__ == "__main__":
    main()
