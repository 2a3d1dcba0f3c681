"""A turn with `codex app-server`."""

from flaws import flawed
from json_rpc import JsonRpc
from provider import Json

# How long the end of a turn may follow the news that its thread is idle.
IDLE_TIME_MAX = 3
# Taking a long idle for the end would hide these.
WAITING_FLAWS = [
    *("waits-for-a-lost-end", "trusts-the-turn-id", "drops-spoiled-lines", "caps-lines-at-64k"),
    *("misses-the-death", "waits-for-the-rest", "waits-for-the-exit", "waits-for-end-of-stream"),
]


class Protocol(JsonRpc):
    permission = ("item/commandExecution/requestApproval", "threadId")
    resuming = ("thread/resume", -32600)

    def arguments(self) -> list[str]:
        return ["app-server"]

    def begin(self) -> None:
        super().begin()
        self.turn: str | None = None
        self.is_accepted = False
        self.request("initialize", {"clientInfo": {"name": "reference", "version": "1"}})

    def cancel(self) -> None:
        if self.turn:
            self.request("turn/interrupt", {"threadId": self.session, "turnId": self.turn})

    def allow(self, params: Json) -> Json:
        return {"decision": "accept"}

    def is_lost(self, error: Json) -> bool:
        return "no rollout found" in error["message"]

    def replied(self, method: str, result: Json) -> None:
        if method == "initialize":
            self.provider.send({"method": "initialized"})
            if self.thread:
                self.request("thread/resume", {"threadId": self.thread, "approvalPolicy": "untrusted"})
            else:
                self.request("thread/start", {"approvalPolicy": "untrusted"})
        elif method == "turn/start":
            self.is_accepted = True
            if flawed("trusts-the-turn-id"):
                self.turn = result["turn"]["id"]
        else:
            self.session = result["thread"]["id"]
            self.remember(result["thread"]["id"])
            self.request("turn/start", {"threadId": self.session, "input": [{"type": "text", "text": self.prompt}]})

    def notified(self, method: str, params: Json) -> str | None:
        self.skip("messages", method, "thread/ item/ turn/started turn/completed account/ remote serverRequest/")
        deaf = flawed("listens-only-after-the-reply") and not self.is_accepted
        if deaf or not self.is_ours(params.get("threadId"), self.session):
            return None
        if method == "turn/started" and not self.turn:
            self.turn = params["turn"]["id"]
            if self.cancelled and not flawed("drops-an-early-cancel"):
                self.cancel()
        elif method == "item/agentMessage/delta":
            return self.piece(params["itemId"], params["delta"])
        elif method == "error" and params["willRetry"]:
            self.retrying()
        elif method == "item/completed":
            return self.completed(params["item"])
        elif method == "thread/status/changed" and params["status"]["type"] == "idle":
            waits = any(map(flawed, WAITING_FLAWS))
            self.patience = IDLE_TIME_MAX if self.turn and not waits else None
            return self.text if flawed("takes-idle-for-the-end") else None
        elif method == "turn/completed" and (params["turn"]["id"] == self.turn or flawed("ignores-turn-ids")):
            if flawed("reads-only-the-last-event"):
                return "".join(item["text"] for item in params["turn"]["items"])
            return self.text if params["turn"]["status"] == "completed" else self.fail(params["turn"])
        return None

    def completed(self, item: Json) -> str | None:
        self.skip("kinds", item["type"], "userMessage agentMessage reasoning commandExecution")
        if item["type"] == "agentMessage":
            self.whole(item["id"], item["text"])
            return self.text if flawed("ends-at-the-first-message") else None
        return self.tool() if item["type"] == "commandExecution" else None
