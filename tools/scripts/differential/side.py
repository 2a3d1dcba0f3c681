"""One side of a comparison: the fake or the real provider, with a HOME of its own, and a record of what it did."""

import fcntl
import json
import os
import queue
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from targets import Json

PATIENCE_SECONDS = 30.0
OUTER_NETWORK = "SESSIM_OUTER_NETWORK"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


class Entry(NamedTuple):
    channel: str
    """Order counts within a channel only, so things that race go on different ones."""
    value: Json


class Silence(Exception):
    """What the host waited for did not come. It ends the case, and is compared like anything else."""


def isolate() -> None:
    """Runs this script again with only loopback to talk to. What it starts then ends with it."""
    network = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NETWORK, network) == network:
        unshare = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], {**os.environ, OUTER_NETWORK: network})
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def parsed(text: str) -> Json:
    """A JSON map or list, or else the text itself."""
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict | list):
            return value
    return text


class Lines:
    """A stream that a thread reads. A line is recorded when the host takes it, so the record has no races."""

    def __init__(self, side: "Side", channel: str, source: Iterable[bytes]) -> None:
        self._side, self._channel = side, channel
        self._lines: queue.Queue[str | None] = queue.Queue()
        threading.Thread(target=self._read, args=(source,), daemon=True).start()

    def _read(self, source: Iterable[bytes]) -> None:
        with suppress(OSError, ValueError):
            for line in source:
                if line.strip():
                    self._lines.put(line.decode(errors="replace").rstrip("\r\n"))
        self._lines.put(None)

    def take(self, within: float = PATIENCE_SECONDS) -> Json:
        """The next line, parsed if it is JSON. It is None once the stream has ended."""
        try:
            line = self._lines.get(timeout=max(within, 0))
        except queue.Empty:
            raise Silence(f"nothing more on {self._channel}") from None
        if line is None:
            self._lines.put(None)
            return None
        return self._side.record(self._channel, parsed(line))

    def until(self, wanted: Callable[[Json], object], within: float = PATIENCE_SECONDS) -> Json:
        """Takes lines up to the first that is wanted. It is None if the stream ends before that."""
        deadline = time.monotonic() + within
        while (line := self.take(deadline - time.monotonic())) is not None and not wanted(line):
            pass
        return line

    def rest(self) -> None:
        self.until(lambda _: False)


class Process:
    """A launch. Its channels are `NAME stdout`, `NAME stderr` and `NAME exit`."""

    def __init__(self, side: "Side", name: str, child: "subprocess.Popen[bytes]") -> None:
        assert child.stdin and child.stdout and child.stderr
        self._side, self._name, self._child = side, name, child
        self._stdin: IO[bytes] = child.stdin
        self.stdout = Lines(side, f"{name} stdout", child.stdout)
        self.stderr = Lines(side, f"{name} stderr", child.stderr)

    def send(self, message: Json) -> None:
        """Writes a text as it is, and anything else as a line of JSON."""
        with suppress(BrokenPipeError):
            self._stdin.write((message if isinstance(message, str) else json.dumps(message) + "\n").encode())
            self._stdin.flush()

    def close_input(self) -> None:
        with suppress(BrokenPipeError):
            self._stdin.close()

    def signal(self, number: int) -> None:
        """Signals its process group, which takes in a launcher's child."""
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, number)

    def finish(self) -> int:
        """Closes its input, and records the rest of its output and its exit status."""
        self.close_input()
        self.stdout.rest()
        self.stderr.rest()
        try:
            status = self._child.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise Silence(f"{self._name} did not exit") from None
        self._side.record(f"{self._name} exit", {"status": status})
        return status


class Side:
    def __init__(self, root: Path, sessim: str, cleanup: ExitStack) -> None:
        self._sessim, self._cleanup, self._launches = sessim, cleanup, 0
        self.root, self.home, self.workspace = root, root / "home", root / "workspace"
        self.entries: list[Entry] = []
        self.program = ""
        self.model_url = "http://127.0.0.1:9"
        """Where the model server listens. A fake that plays the script itself has none, and never calls this."""
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(root / "tmp"), "LANG": "C.UTF-8"}
        for folder in (self.home, self.workspace, root / "tmp"):
            folder.mkdir()

    def record(self, channel: str, value: Json) -> Json:
        """Keeps a copy in which the folder of this side is always called ROOT."""
        self.entries.append(Entry(channel, json.loads(json.dumps(value).replace(self.root.name, "ROOT"))))
        return value

    def write(self, path: Path, content: Json) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def launch(self, *arguments: str, env: Mapping[str, str] = {}, name: str = "") -> Process:
        """Starts the provider in the workspace, with `self.env` and `env` for all its environment."""
        self._launches += 1
        return Process(self, name or f"launch {self._launches}", self._start([self.program, *arguments], env))

    def _start(self, command: list[str], env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
        child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.workspace,
            env={**self.env, **env},
            start_new_session=True,
        )
        self._cleanup.callback(end, child)
        return child

    def serve_model(self, script: Path, port: int = 0) -> None:
        server = self._start([self._sessim, "fake", "model", "--script", str(script), "--port", str(port)], {})
        assert server.stdout and server.stderr
        self.model_url = json.loads(server.stdout.readline() or sys.exit(server.stderr.read().decode()))["url"]

    def install_stand_in(self, name: str, script: Path | None) -> None:
        command = [self._sessim, "fake", "install", str(self.root / "bin"), *([f"--script={script}"] if script else [])]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.program = str(self.root / "bin" / name) if done.returncode == 0 else sys.exit(done.stderr)


def end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    with suppress(BrokenPipeError):
        if child.stdin:
            child.stdin.close()


@contextmanager
def fresh_side(sessim: str) -> Iterator[Side]:
    # Only letters and digits, since providers derive other names from a folder's.
    root = Path(tempfile.gettempdir()).resolve() / f"sessim{os.urandom(6).hex()}"
    root.mkdir()
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        side = Side(root, sessim, cleanup)
        try:
            yield side
        except Silence as silence:
            side.record("silence", str(silence))
