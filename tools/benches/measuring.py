"""Running the release binary, and what a measurement gives."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SESSIM = os.environ.get("SESSIM", str(ROOT / "target/release/sessim"))


@dataclass
class Row:
    measure: str
    figure: str


def report(*args: str) -> Any:
    """The JSON report of a command that must pass."""
    return json.loads(subprocess.run([SESSIM, *args, "--json"], stdout=subprocess.PIPE, check=True).stdout)


def ms_per_run(result: Any) -> float:
    return float(result["wall_ms"] / result["runs"])


def seconds(command: list[str], folder: Path = ROOT) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started
