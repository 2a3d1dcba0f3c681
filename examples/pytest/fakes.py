"""Installs sessim's stand-ins, reads their journals, and steers one launch at a time."""

import json
import os
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = Any


class Fakes:
    def __init__(self, root: Path, script: Path | dict[str, Json]) -> None:
        self.bin = root / "bin"
        self.env = {"HOME": str(root)}
        if isinstance(script, dict):
            (root / "script.json").write_text(json.dumps(script))
            script = root / "script.json"
        sessim = os.environ.get("SESSIM", "sessim")
        subprocess.run([sessim, "fake", "install", self.bin, "--script", script], check=True, capture_output=True)

    def journal(self, name: str) -> list[Json]:
        return [json.loads(line) for line in (self.bin / f"{name}.journal.jsonl").read_bytes().splitlines()]

    def listen(self) -> socket.socket:
        """From now on each launch connects, and waits for an order with `start`."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.bin / "steer.sock"))
        listener.listen()
        listener.settimeout(30)
        return listener


class Launch:
    """The steering connection of the next stand-in that starts."""

    def __init__(self, listener: socket.socket) -> None:
        self._socket = listener.accept()[0]
        self._socket.settimeout(30)
        self._reports = self._socket.makefile("rb")

    def order(self, **order: Json) -> None:
        self._socket.sendall(json.dumps(order).encode() + b"\n")

    def until(self, matches: Callable[[Json], bool]) -> Json:
        return next(report for report in map(json.loads, self._reports) if matches(report))
