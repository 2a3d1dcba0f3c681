#!/usr/bin/env python3
"""Measures the release binary, and rewrites the rows in docs/figures.md. Run it on an idle machine.

Usage: tools/benches/figures.py [PART...]

A part replaces its own rows, so give a new measure a row on the page first.
SESSIM names another binary than target/release/sessim.
"""

import sys

import growth
import guests
import hosts
import speed
from measuring import ROOT

PAGE = ROOT / "docs" / "figures.md"
PARTS = [speed.engines, speed.worlds, speed.core, speed.explore, growth.scaling, growth.memory]
PARTS += [growth.imports, speed.wrap, hosts.hosts, guests.guests]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"there is no part {min(unknown)}; the parts are {', '.join(parts)}")
    for name in sys.argv[1:] or parts:
        for row in parts[name]():
            start, lines = f"| {row.measure} |", PAGE.read_text().splitlines()
            measured = f"{start} {row.figure} |"
            print(measured, flush=True)
            if not any(line.startswith(start) for line in lines):
                print(f"warning: {PAGE.name} has no row for that measure", file=sys.stderr)
            PAGE.write_text("".join(f"{measured if line.startswith(start) else line}\n" for line in lines))


if __name__ == "__main__":
    main()
