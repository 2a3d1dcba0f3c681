"""A turn in the Agent Client Protocol."""

import os
import subprocess
from typing import ClassVar

from flaws import flawed
from json_rpc import JsonRpc
from provider import Json, background

# Elsewhere the agent runs its commands itself.
OFFERS_TERMINALS = os.environ.get("HOST_CHECK") in ("HOST-230", "HOST-231")


class Protocol(JsonRpc):
    envelope: ClassVar = {"jsonrpc": "2.0"}
    permission = ("session/request_permission", "sessionId")
    resuming = ("session/load", -32002)

    def arguments(self) -> list[str]:
        return []

    def begin(self) -> None:
        super().begin()
        self.terminals: list[subprocess.Popen[str]] = []
        offers = {"fs": {"readTextFile": True}, "terminal": OFFERS_TERMINALS}
        self.request("initialize", {"protocolVersion": 1, "clientCapabilities": offers})

    def answer(self, request: Json) -> None:
        def serve() -> None:
            result = self.use_terminal(request["method"], request["params"])
            self.provider.send({**self.envelope, "id": request["id"], "result": result})

        if not request["method"].startswith("terminal/"):
            super().answer(request)
        elif flawed("waits-for-a-command"):
            serve()
        else:
            background(serve)

    def use_terminal(self, method: str, params: Json) -> Json:
        if method == "terminal/create":
            words = [params["command"], *params["args"]]
            command = ["sh", "-c", " ".join(words)] if flawed("joins-the-arguments") else words
            self.terminals.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            return {"terminalId": str(len(self.terminals) - 1)}
        terminal = self.terminals[int(params["terminalId"])]
        if method == "terminal/wait_for_exit":
            return {"exitCode": terminal.wait()}
        if method == "terminal/output":
            return {"output": terminal.communicate()[0], "truncated": False}
        terminal.kill()
        return {}

    def stop(self) -> None:
        super().stop()
        for terminal in self.terminals:
            terminal.kill()

    def cancel(self) -> None:
        self.provider.send({**self.envelope, "method": "session/cancel", "params": {"sessionId": self.session}})

    def allow(self, params: Json) -> Json:
        options = [it for it in params["options"] if it["kind"] == "allow_once" or flawed("takes-the-first-option")]
        return {"outcome": {"outcome": "selected", "optionId": options[0]["optionId"]}}

    def replied(self, method: str, result: Json) -> str | None:
        if method == "session/prompt":
            return self.text if result["stopReason"] == "end_turn" else self.fail(result)
        if method == "initialize":
            place = {"cwd": os.getcwd(), "mcpServers": []}
            if self.thread:
                self.request("session/load", {"sessionId": self.thread, **place})
            else:
                self.request("session/new", place)
            self.session = self.thread if flawed("prints-the-replay") else None
        else:
            self.session = self.thread or result["sessionId"]
            self.remember(self.session)
            prompt = [{"type": "text", "text": self.prompt}]
            self.request("session/prompt", {"sessionId": self.session, "prompt": prompt})
        return None

    def refused(self, why: Json) -> None:
        if flawed("ignores-how-the-turn-ended"):
            os._exit(0)
        super().refused(why)

    def notified(self, method: str, params: Json) -> str | None:
        self.skip("messages", method, "session/")
        if method != "session/update" or not self.is_ours(params["sessionId"], self.session):
            return None
        update = params["update"]
        kind = update["sessionUpdate"]
        self.skip("kinds", kind, "agent_ user_ tool_ available_ current_ session_ usage_ config_ plan")
        if kind == "agent_message_chunk" and update["content"]["type"] == "text":
            return self.piece(None, update["content"]["text"])
        return self.tool() if kind == "tool_call" else None
