"""Which thread each session has, and whose turn it is. Both hold across processes and restarts."""

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from flaws import Failed, flawed

THREADS = "threads.json"


def key_of(session: str) -> str:
    if flawed("cleans-up-session-names"):
        return re.sub(r"\W", "_", session)
    return "one" if flawed("shares-one-thread") else session.encode().hex()


def read() -> dict[str, str | None]:
    try:
        with open(THREADS) as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return {}


def write(threads: dict[str, str | None]) -> None:
    with open(THREADS + ".new", "w") as file:
        json.dump(threads, file)
    os.rename(THREADS + ".new", THREADS)


@contextmanager
def locked(name: str) -> Iterator[bool]:
    """Gives whether it had to wait."""
    with open(name + ".lock", "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            had_to_wait = False
        except BlockingIOError:
            fcntl.flock(file, fcntl.LOCK_EX)
            had_to_wait = True
        yield had_to_wait


class Sessions:
    def __init__(self) -> None:
        self.in_memory: dict[str, str | None] = {}

    def thread_of(self, session: str) -> str | None:
        threads = self.in_memory if flawed("keeps-threads-in-memory") else read()
        return None if flawed("forgets-sessions") else threads.get(key_of(session))

    def remember(self, session: str, thread: str | None) -> None:
        self.in_memory[key_of(session)] = thread
        if not flawed("overwrites-other-sessions"):
            with locked("threads"):
                write({**read(), key_of(session): thread})

    @contextmanager
    def turn_in(self, session: str) -> Iterator[bool]:
        key, before = key_of(session), read()
        if flawed("runs-turns-at-once"):
            yield False
        elif flawed("leaves-a-stale-lock"):
            if os.path.exists(key):
                raise Failed("the session is busy")
            os.mkdir(key)
            yield False
            os.rmdir(key)
        else:
            with locked(key) as had_to_wait:
                yield had_to_wait
        if flawed("overwrites-other-sessions"):
            with locked("threads"):
                write({**before, key: self.in_memory.get(key, before.get(key))})
