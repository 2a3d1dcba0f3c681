"""How fast a host is explored, and how long a failure takes to shrink."""

import json
import subprocess
import sys
import tempfile
from typing import Any

from measuring import ROOT, SESSIM, Row

REFERENCE = [sys.executable, "-S", str(ROOT / "tests/hosts/host.py"), "once", "codex", "{provider}", "{prompt}"]
# Claude Code's own text mode behind a shell: the least that a host can be.
SHELL = ["sh", "-c", 'printf %s "$0" | claude -p', "{prompt}"]


def explore(protocol: str, host: list[str], *flags: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [SESSIM, "explore", "--host", protocol, "--json", *flags, "--", *host]
        return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)


def rate(protocol: str, host: list[str]) -> float:
    report = explore(protocol, host, "--seeds=300")
    assert report["status"] == 0, report["results"]
    return float(1000 * report["runs"] / report["wall_ms"])


def shrinking(flaw: str) -> float:
    report = explore("codex", [*REFERENCE, "{session}"], f"--env=HOST_FLAW={flaw}")
    assert report["status"] == 1, flaw
    return float(report["wall_ms"] / 1000)


def hosts() -> list[Row]:
    rates = (
        f"{rate('claude', SHELL):.0f} for a line of shell, {rate('codex', REFERENCE):.0f} for the Python reference host"
    )
    times = f"{shrinking('takes-any-text-for-the-reply'):.0f} s for a wrong reply, {shrinking('misses-the-death'):.0f} s for a hang"
    return [
        Row("`explore --host` on two cores, in cases a second", rates),
        Row("Finding a host's bug and shrinking it", times),
    ]
