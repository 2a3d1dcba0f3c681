"""What ACP and Codex's app-server share."""

import os
from typing import ClassVar

from flaws import Failed, Lost, flawed
from provider import Json
from turn import Turn


class JsonRpc(Turn):
    envelope: ClassVar[Json] = {}
    # The request for permission, and the key in it that names its session.
    permission: ClassVar[tuple[str, str]]
    # The request that resumes a thread, and the error code for one that is gone.
    resuming: ClassVar[tuple[str, int]]

    def begin(self) -> None:
        self.open: dict[int, str] = {}
        self.last_id = 0
        self.session: str | None = None

    def request(self, method: str, params: Json) -> None:
        self.last_id += 1
        self.open[self.last_id] = method
        self.provider.send({**self.envelope, "id": self.last_id, "method": method, "params": params})

    def replied(self, method: str, result: Json) -> str | None:
        raise NotImplementedError

    def notified(self, method: str, params: Json) -> str | None:
        raise NotImplementedError

    def allow(self, params: Json) -> Json:
        raise NotImplementedError

    def is_lost(self, error: Json) -> bool:
        return bool(error["code"] == self.resuming[1])

    def handle(self, message: Json) -> str | None:
        if flawed("takes-the-next-line-for-the-reply") and self.last_id == 1 and "id" not in message:
            raise Failed("that was not the reply")
        if "id" not in message:
            if flawed("refuses-early-updates") and not self.session and self.permission[1] in message["params"]:
                raise Failed("no such session")
            return self.notified(message["method"], message["params"])
        if "method" in message and not (flawed("shares-one-id-space") and message["id"] in self.open):
            self.answer(message)
            return None
        method = self.open.pop(message["id"], None)
        if method is None and flawed("refuses-stray-replies"):
            raise Failed("nobody asked")
        if method == "turn/interrupt" and "error" in message and flawed("dies-of-a-late-cancel"):
            os._exit(1)
        if method is None or method == "turn/interrupt":
            return None
        if "error" not in message:
            return self.replied(method, message["result"])
        if method == self.resuming[0] and self.is_lost(message["error"]):
            raise Lost(str(message["error"]))
        self.refused(message["error"])
        return None

    def answer(self, request: Json) -> None:
        method, session_key = self.permission
        if request["method"] == method:
            for id in self.answer_ids(request["id"], request["params"][session_key] == self.session):
                self.provider.send({**self.envelope, "id": id, "result": self.consent(self.allow(request["params"]))})
        elif not flawed("ignores-unknown-requests"):
            error = {"code": -32601, "message": "Method not found"}
            self.provider.send({**self.envelope, "id": request["id"], "error": error})
