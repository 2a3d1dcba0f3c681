"""A provider process: its pipes, its death and its shutdown."""

import codecs
import json
import os
import re
import select
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from flaws import Failed, flawed

Json = Any
CANCEL = object()
END_OF_TURN = re.compile('"stopReason"|"turn.completed"|"type":"result"|"session.idle"|execution.succeeded')


def background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def lines(reads: Iterator[bytes]) -> Iterator[str]:
    """Whole lines, however the reads fall."""
    decoder = codecs.getincrementaldecoder("utf-8")("strict" if flawed("lets-its-reader-die") else "replace")
    breaks = re.compile("[\n\u2028\u2029\x85]" if flawed("splits-on-unicode-breaks") else "\n")
    pending: list[str] = []
    for read in reads:
        text = read.decode(errors="replace") if flawed("decodes-each-read") else decoder.decode(read)
        *whole, rest = breaks.split(text)
        if whole:
            whole[0] = "".join([*pending, whole[0]])
            pending = []
        pending += [] if flawed("takes-a-read-for-a-message") else [rest]
        if flawed("caps-lines-at-64k") and sum(map(len, pending)) > 65536:
            threading.Event().wait()
        if flawed("takes-one-message-a-read") and END_OF_TURN.search(text):
            whole = [*[line for line in whole if line][:1], ""]
        yield from whole[:64] if flawed("drops-pieces-under-load") else whole
    if any(pending) and flawed("waits-for-the-rest"):
        threading.Event().wait()
    if any(pending) and not flawed("drops-an-unended-line"):
        yield "".join(pending)


def parse(text: str) -> Json:
    if flawed("decodes-escapes-by-hand"):
        text = re.sub(r"\\ud[89a-f][0-9a-f]{2}", "?", text)
    if flawed("matches-the-spelling") and '":' not in text:
        raise ValueError("not a message")
    return json.loads(text)


class Provider:
    """Everything that happens arrives in `inbox`: a message, a `Failed`, or `CANCEL`."""

    def __init__(self, command: list[str], speaks_json: bool = True) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        self.inbox: SimpleQueue[Json] = SimpleQueue()
        self.stderr = b""
        self.is_abandoned = False
        self.exited = threading.Event()
        self.exit_notice, self.exit_notifier = os.pipe()
        self.stderr_reader = background(self.drain_stderr)
        self.reader = background(self.read if speaks_json else self.read_text)
        background(self.watch)

    def watch(self) -> None:
        self.process.wait()
        self.exited.set()
        os.close(self.exit_notifier)

    def reads(self, stream: Any) -> Iterator[bytes]:
        """A child of the provider may keep the pipe open, so an empty pipe after the exit ends it too."""
        while True:
            select.select([stream] if flawed("waits-for-end-of-stream") else [stream, self.exit_notice], [], [])
            if not select.select([stream], [], [], 0)[0] or not (read := os.read(stream.fileno(), 65536)):
                return
            yield read

    def drain_stderr(self) -> None:
        for read in () if flawed("never-reads-stderr") else self.reads(self.process.stderr):
            self.stderr = (self.stderr + read)[-2000:]

    def read_text(self) -> None:
        for line in lines(self.reads(self.process.stdout)):
            self.inbox.put(line)
        # This flaw leaves it to the reader of the event stream, which is stuck.
        if not flawed("waits-for-the-rest"):
            self.report_death()

    def read(self) -> None:
        for line in lines(self.reads(self.process.stdout)):
            if flawed("lets-the-exit-overtake") and END_OF_TURN.search(line) and self.exited.wait(1):
                break
            try:
                self.take(line)
            except Failed as failure:
                self.inbox.put(failure)
        self.report_death()

    def take(self, line: str) -> None:
        if (flawed("refuses-carriage-returns") and line.endswith("\r")) or (flawed("refuses-blank-lines") and not line):
            raise Failed("not a message")
        # A terminal escape may come glued to the front of a message.
        start = 0 if flawed("drops-spoiled-lines") else max(line.find("{"), 0)
        try:
            message = parse(line[start:])
        except ValueError:
            if flawed("refuses-noise"):
                raise Failed("not JSON") from None
            return
        if flawed("lets-its-reader-die") or isinstance(message, dict):
            self.inbox.put(dict(message))

    def report_death(self) -> None:
        if self.exited.wait(None if flawed("waits-for-the-exit") else 1):
            self.stderr_reader.join()
        said = "" if flawed("hides-stderr") else self.stderr.decode(errors="replace")
        if not flawed("misses-the-death"):
            self.inbox.put(Died(f"the provider ended with status {self.process.returncode}: {said}"))

    def send(self, message: Json) -> None:
        self.write(json.dumps(message) + "\n")

    def write(self, text: str) -> None:
        assert self.process.stdin
        try:
            self.process.stdin.write(text.encode())
        except BrokenPipeError:
            if flawed("mishandles-epipe"):
                threading.Event().wait()

    def next(self, patience: float | None = None) -> Json:
        try:
            message = self.inbox.get(timeout=patience)
        except Empty:
            raise Silent("the provider is silent") from None
        if isinstance(message, Failed):
            raise message
        return message

    def close_input(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def abandon(self) -> None:
        self.is_abandoned = True
        self.signal(signal.SIGSTOP)

    def stop(self, patience: float) -> None:
        """Closes stdin, then asks, then insists."""
        if flawed("abandons-the-provider"):
            self.abandon()
        if self.is_abandoned:
            return
        self.close_input()
        self.exited.wait(patience)
        if flawed("waits-for-end-of-stream"):
            self.signal(signal.SIGTERM)
            self.reader.join()
        if not flawed("only-closes-stdin"):
            self.signal(signal.SIGTERM)
            if not self.exited.wait(0.2) and not flawed("never-kills"):
                self.signal(signal.SIGKILL)
                self.exited.wait()

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            (os.kill if flawed("signals-one-pid") else os.killpg)(self.process.pid, number)


class Died(Failed):
    pass


class Silent(Failed):
    pass
