"""One turn, in any protocol. A message handler returns the reply once the turn has ended."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from typing import ClassVar

from flaws import Failed, flawed
from provider import CANCEL, Died, Json, Provider, Silent

# A host with one of these flaws takes a message that matches for a failure.
ALARMS = {
    "refuses-new-fields": "confidence",
    "searches-for-the-end": "That was all",
    "takes-any-error-for-failure": r'"(failed|error)"(?!: null)|"is_error": true|Error"',
    "takes-a-limit-for-failure": "rate_limit_|rateLimits|usage_update",
    "fails-on-a-withdrawn-request": "serverRequest/resolved|control_cancel_request|permission.replied",
    "expects-text-in-every-item": '"type": "(image|file|diff|patch|fileChange|file_change|webSearch|web_search)"',
}
PIECEWISE_FLAWS = ["reads-only-pieces", "drops-pieces-under-load", "drops-repeated-pieces", "trims-each-piece"]


def sentences(value: Json) -> Iterator[str]:
    if isinstance(value, str) and " " in value and value.endswith("."):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from sentences(inner)


class Turn:
    speaks_json: ClassVar = True

    def __init__(self, executable: str, prompt: str, thread: str | None, remember: Callable[[str], None]) -> None:
        self.prompt, self.thread, self.remember = prompt, thread, remember
        self.provider = Provider([executable, *self.arguments()], self.speaks_json)
        self.messages: dict[Json, str] = {}
        self.last_piece = ""
        self.overheard: list[str] = []
        self.patience: float | None = None
        self.cancelled = False
        self.has_asked = False

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def begin(self) -> None:
        raise NotImplementedError

    def handle(self, message: Json) -> str | None:
        raise NotImplementedError

    def cancel(self) -> None:
        raise Failed("cancelled")

    def stop(self) -> None:
        self.provider.stop(0.2)

    @property
    def text(self) -> str:
        return "".join(self.messages.values())

    def piece(self, message: Json, text: str) -> str | None:
        if not (flawed("drops-repeated-pieces") and text == self.last_piece):
            kept = text.strip() if flawed("trims-each-piece") else text
            self.messages[message] = self.messages.get(message, "") + kept
        self.last_piece = text
        return self.text if flawed("ends-at-an-empty-piece") and not text else None

    def whole(self, message: Json, text: str) -> None:
        if not any(map(flawed, PIECEWISE_FLAWS)):
            self.messages[message] = text

    def run(self) -> str:
        try:
            self.begin()
            while (reply := self.step()) is None:
                pass
        except Died:
            if flawed("takes-exit-0-for-success") and self.provider.process.wait() == 0:
                return self.text
            raise
        return self.shown(reply)

    def shown(self, reply: str) -> str:
        if flawed("takes-stderr-for-failure") and self.provider.stderr:
            raise Failed("the provider wrote to stderr")
        if flawed("reads-the-reply-for-errors") and "error" in reply.lower():
            raise Failed(reply)
        if flawed("waits-for-some-text") and not reply:
            threading.Event().wait()
        if flawed("loses-the-reply") or (flawed("takes-zero-for-no-text") and reply == "0"):
            return ""
        if flawed("formats-the-reply"):
            return re.sub("^", reply, "")
        if flawed("echoes-the-prompt"):
            return self.prompt + reply
        overheard = "".join(text for text in self.overheard if text not in reply)
        return overheard + reply * (2 if flawed("prints-pieces-and-whole") else 1)

    def step(self) -> str | None:
        try:
            hasty = flawed("takes-silence-for-the-end") or flawed("is-impatient")
            message = self.provider.next(0.5 if hasty else self.patience)
        except Silent:
            if flawed("takes-silence-for-the-end"):
                return self.text
            raise
        if message is CANCEL:
            if not flawed("keeps-a-cancel-to-itself"):
                self.cancelled = True
                self.cancel()
            return None
        for flaw, sign in ALARMS.items():
            if flawed(flaw) and re.search(sign, json.dumps(message)):
                raise Failed(f"stumbled on {message}")
        if flawed("ends-at-a-compaction") and re.search('[cC]ompacti(on|ng)[".]', json.dumps(message)):
            return self.text
        if flawed("takes-any-text-for-the-reply") and isinstance(message, dict):
            self.overheard += sentences(message)
        return self.handle(message)

    def skip(self, what: str, name: str, known: str) -> None:
        if flawed(f"refuses-new-{what}") and not name.startswith(tuple(known.split())):
            raise Failed(f"unknown: {name}")

    def is_ours(self, session: Json, ours: Json) -> bool:
        return session == ours or flawed("ignores-session-ids")

    def fail(self, why: Json) -> str:
        if flawed("ignores-how-the-turn-ended"):
            return self.text
        raise Failed(str(why))

    def refused(self, why: Json) -> None:
        if not flawed("ignores-error-replies"):
            raise Failed(str(why))

    def retrying(self) -> None:
        if flawed("takes-a-retry-for-failure"):
            raise Failed("the provider reported an error")

    def tool(self) -> str | None:
        return self.text if flawed("stops-at-the-first-tool") else None

    def consent(self, proper: Json) -> Json:
        return {"approved": True} if flawed("answers-in-its-own-words") else proper

    def answer_ids(self, id: Json, is_ours: bool = True) -> list[Json]:
        """The ids under which a request is answered: normally just its own."""
        had_asked, self.has_asked = self.has_asked, True
        if (flawed("keeps-one-open-request") and had_asked) or (flawed("drops-requests-of-subagents") and not is_ours):
            return []
        if flawed("takes-ids-for-numbers"):
            return [int(id)] if str(id).isdigit() else []
        if flawed("takes-zero-for-no-id") and not id:
            return []
        if flawed("keeps-ids-in-32-bits"):
            return [id & 0xFFFFFFFF]
        return [id, id] if flawed("answers-twice") else [id]
