"""One turn in each protocol. A message handler returns the reply once the turn has ended."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from flaws import Failed, flawed
from provider import CANCEL, Died, Json, Provider, Silent, background, lines, parse


class Turn:
    command: ClassVar[list[str]]
    speaks_json = True

    def __init__(self, executable: str, prompt: str) -> None:
        self.provider = Provider([executable, *self.command], self.speaks_json)
        self.prompt = prompt
        self.text = ""
        self.cancelled = False
        self.has_asked = False

    def begin(self) -> None:
        raise NotImplementedError

    def handle(self, message: Json) -> str | None:
        raise NotImplementedError

    def cancel(self) -> None:
        raise Failed("cancelled")

    def stop(self) -> None:
        self.provider.stop(0.2)

    def run(self) -> str:
        try:
            self.begin()
            while True:
                if (reply := self.step()) is not None:
                    break
        except Died:
            if flawed("takes-exit-0-for-success") and self.provider.process.wait() == 0:
                return self.text
            raise
        if flawed("takes-stderr-for-failure") and self.provider.stderr:
            raise Failed("the provider wrote to stderr")
        return "" if flawed("loses-the-reply") else reply

    def step(self) -> str | None:
        try:
            hasty = flawed("takes-silence-for-the-end") or flawed("is-impatient")
            message = self.provider.next(0.5 if hasty else None)
        except Silent:
            if flawed("is-impatient"):
                raise
            return self.text
        if message is CANCEL:
            if not flawed("keeps-a-cancel-to-itself"):
                self.cancelled = True
                self.cancel()
            return None
        wire = json.dumps(message)
        for flaw, sign in [("refuses-new-fields", "confidence"), ("searches-for-the-end", "That was all")]:
            if flawed(flaw) and sign in wire:
                raise Failed(f"stumbled on {wire}")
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


class JsonRpc(Turn):
    envelope: ClassVar[Json] = {}
    permission: ClassVar[tuple[str, str, Json]]

    def begin(self) -> None:
        self.open: dict[int, str] = {}
        self.last_id = 0
        self.session = None

    def request(self, method: str, params: Json) -> None:
        self.last_id += 1
        self.open[self.last_id] = method
        self.provider.send({**self.envelope, "id": self.last_id, "method": method, "params": params})

    def replied(self, method: str, result: Json) -> str | None:
        raise NotImplementedError

    def notified(self, method: str, params: Json) -> str | None:
        raise NotImplementedError

    def handle(self, message: Json) -> str | None:
        if flawed("takes-the-next-line-for-the-reply") and self.last_id == 1 and "id" not in message:
            raise Failed("that was not the reply")
        if "id" not in message:
            return self.notified(message["method"], message["params"])
        if "method" in message and not (flawed("shares-one-id-space") and message["id"] in self.open):
            self.answer(message)
            return None
        method = self.open.pop(message["id"], None)
        if method is None and flawed("refuses-stray-replies"):
            raise Failed("nobody asked")
        if method == "turn/interrupt" and "error" in message and flawed("dies-of-a-late-cancel"):
            os._exit(1)
        if method in (None, "turn/interrupt"):
            return None
        assert method
        if "error" in message:
            self.refused(message["error"])
            return None
        return self.replied(method, message["result"])

    def answer(self, request: Json) -> None:
        method, session_key, consent = self.permission
        if request["method"] == method:
            for id in self.answer_ids(request["id"], request["params"][session_key] == self.session):
                self.provider.send({**self.envelope, "id": id, "result": consent})
        elif not flawed("ignores-unknown-requests"):
            error = {"code": -32601, "message": "Method not found"}
            self.provider.send({**self.envelope, "id": request["id"], "error": error})


class Acp(JsonRpc):
    command: ClassVar = []
    envelope: ClassVar = {"jsonrpc": "2.0"}
    permission = ("session/request_permission", "sessionId", {"outcome": {"outcome": "selected", "optionId": "allow"}})

    def begin(self) -> None:
        super().begin()
        self.request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})

    def cancel(self) -> None:
        self.provider.send({**self.envelope, "method": "session/cancel", "params": {"sessionId": self.session}})

    def replied(self, method: str, result: Json) -> str | None:
        if method == "initialize":
            self.request("session/new", {"cwd": os.getcwd(), "mcpServers": []})
        elif method == "session/new":
            self.session = result["sessionId"]
            self.request(
                "session/prompt", {"sessionId": self.session, "prompt": [{"type": "text", "text": self.prompt}]}
            )
        else:
            return self.text if result["stopReason"] == "end_turn" else self.fail(result)
        return None

    def refused(self, why: Json) -> None:
        if flawed("ignores-how-the-turn-ended"):
            os._exit(0)
        super().refused(why)

    def notified(self, method: str, params: Json) -> str | None:
        self.skip("messages", method, "session/")
        if method == "session/update" and self.is_ours(params["sessionId"], self.session):
            kind = params["update"]["sessionUpdate"]
            self.skip("kinds", kind, "agent_ user_ tool_ available_ current_ session_ usage_ config_ plan")
            if kind == "agent_message_chunk":
                self.text += params["update"]["content"]["text"]
            elif kind == "tool_call":
                return self.tool()
        return None


class Codex(JsonRpc):
    command: ClassVar = ["app-server"]
    permission = ("item/commandExecution/requestApproval", "threadId", {"decision": "accept"})

    def begin(self) -> None:
        super().begin()
        self.turn = None
        self.request("initialize", {"clientInfo": {"name": "reference", "version": "1"}})

    def cancel(self) -> None:
        if self.turn:
            self.request("turn/interrupt", {"threadId": self.session, "turnId": self.turn})

    def replied(self, method: str, result: Json) -> None:
        if method == "initialize":
            self.provider.send({"method": "initialized"})
            self.request("thread/start", {"approvalPolicy": "untrusted"})
        elif method == "thread/start":
            self.session = result["thread"]["id"]
            self.request("turn/start", {"threadId": self.session, "input": [{"type": "text", "text": self.prompt}]})
        else:
            self.turn = result["turn"]["id"]
            if self.cancelled and not flawed("drops-an-early-cancel"):
                self.cancel()

    def notified(self, method: str, params: Json) -> str | None:
        self.skip("messages", method, "thread/ item/ turn/started turn/completed account/ remote serverRequest/")
        deaf = flawed("listens-only-after-the-reply") and not self.turn
        if deaf or not self.is_ours(params.get("threadId"), self.session):
            return None
        if method == "item/agentMessage/delta":
            self.text += params["delta"]
        elif method == "error" and params["willRetry"]:
            self.retrying()
        elif method == "item/completed":
            self.skip("kinds", params["item"]["type"], "userMessage agentMessage reasoning commandExecution")
            return self.tool() if params["item"]["type"] == "commandExecution" else None
        elif method == "turn/completed":
            return self.text if params["turn"]["status"] == "completed" else self.fail(params["turn"])
        return None


class CodexExec(Turn):
    command: ClassVar = ["exec", "--json"]

    def begin(self) -> None:
        self.provider.write(self.prompt)
        self.provider.close_input()

    def handle(self, message: Json) -> str | None:
        kind = message["type"]
        self.skip("messages", kind, "thread. turn. item. error")
        if kind == "item.completed":
            item = message["item"]
            self.skip("kinds", item["type"], "agent_message reasoning command_execution")
            self.text += item["text"] if item["type"] == "agent_message" else ""
            return self.tool() if item["type"] == "command_execution" else None
        if kind == "error":
            self.retrying()
        if kind == "turn.failed":
            return self.fail(message["error"])
        return self.text if kind == "turn.completed" else None


class Claude(Turn):
    command: ClassVar = [
        *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
        *("--include-partial-messages", "--permission-prompt-tool", "stdio"),
    ]

    def begin(self) -> None:
        self.is_ready = False
        self.control("initialize")

    def cancel(self) -> None:
        self.control("interrupt")

    def control(self, subtype: str) -> None:
        self.provider.send({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype}})

    def respond(self, id: Json, **response: Json) -> None:
        self.provider.send({"type": "control_response", "response": {"request_id": id, **response}})

    def handle(self, message: Json) -> str | None:
        kind = message["type"]
        self.skip("messages", kind, "control_ system assistant user stream_event result")
        if flawed("takes-the-next-line-for-the-reply") and not self.is_ready and kind != "control_response":
            raise Failed("that was not the reply")
        if kind == "control_response":
            self.replied(message["response"])
        elif kind == "control_request" and message["request"]["subtype"] == "can_use_tool":
            consent = {"behavior": "allow", "updatedInput": message["request"]["input"]}
            for id in self.answer_ids(message["request_id"]):
                self.respond(id, subtype="success", response=consent)
        elif kind == "control_request" and not flawed("ignores-unknown-requests"):
            self.respond(message["request_id"], subtype="error", error="Unsupported")
        elif kind == "system":
            self.skip("kinds", message["subtype"], "init")
            if message["subtype"] == "api_retry":
                self.retrying()
        elif kind == "stream_event":
            self.text += message["event"].get("delta", {}).get("text", "")
        elif kind == "user":
            return self.tool()
        elif kind == "result":
            return self.fail(message) if message["is_error"] else self.text
        return None

    def replied(self, response: Json) -> None:
        if response["request_id"] != "initialize":
            if flawed("refuses-stray-replies"):
                raise Failed("nobody asked")
        elif response["subtype"] == "error":
            self.refused(response["error"])
        else:
            self.is_ready = True
            self.provider.send({"type": "user", "message": {"role": "user", "content": self.prompt}})


class OpenCode(Turn):
    command: ClassVar = ["serve", "--port", "0"]
    speaks_json = False
    # Longer than the ten seconds between the server's heartbeats.
    SILENCE_MAX = 25

    def begin(self) -> None:
        self.port = 0
        self.session = None

    def stop(self) -> None:
        self.provider.stop(0)

    def cancel(self) -> None:
        self.call(f"/session/{self.session}/abort", {})

    def fetch(self, method: str, path: str, body: Json = None) -> tuple[int, Iterator[bytes]]:
        """HTTP/1.0, so that a body is just the rest of the stream."""
        connection = socket.socket()
        connection.settimeout(None if flawed("trusts-a-silent-stream") else self.SILENCE_MAX)
        connection.connect(("127.0.0.1", self.port))
        data = b"" if body is None else json.dumps(body).encode()
        head = f"{method} {path} HTTP/1.0\r\ncontent-type: application/json\r\ncontent-length: {len(data)}\r\n\r\n"
        connection.sendall(head.encode() + data)
        response = b""
        while not response.endswith(b"\r\n\r\n"):
            if not (byte := connection.recv(1)):
                raise ConnectionError("no response")
            response += byte
        return int(response.split()[1]), iter(lambda: connection.recv(65536), b"")

    def call(self, path: str, body: Json) -> Json:
        try:
            status, reads = self.fetch("POST", path, body)
            text = b"".join(reads)
        except OSError as error:
            if flawed("misses-the-death"):
                return None
            raise Failed(f"{path}: {error}") from None
        return self.refused(text) if status >= 400 else json.loads(text or "true")

    def listen(self) -> None:
        data: list[str] = []
        try:
            for line in lines(self.fetch("GET", "/event")[1]):
                if line.startswith("data:") or (line and flawed("takes-every-line-for-data")):
                    data.append(line.removeprefix("data:"))
                if data and (not line or flawed("takes-a-data-line-for-an-event")):
                    self.provider.inbox.put(parse("\n".join(data)))
                    data = []
        except (OSError, ValueError):
            pass
        if not flawed("misses-the-death") and not flawed("reconnects-without-catching-up"):
            self.provider.inbox.put(Died("the event stream broke"))

    def send_prompt(self) -> None:
        # The prompt waits until the stream is open, since the server replays nothing.
        created = self.call("/session", {})
        if not created:
            return
        self.session = created["id"]
        prompt = f"/session/{self.session}/prompt_async", {"parts": [{"type": "text", "text": self.prompt}]}
        self.call(*prompt)

    def handle(self, message: Json) -> str | None:
        if isinstance(message, str):
            if "listening on" in message:
                self.port = int(message.rsplit(":", 1)[1])
                if flawed("listens-only-after-the-reply"):
                    self.send_prompt()
                background(self.listen)
            return None
        kind, about = message["type"], message["properties"]
        self.skip(
            "messages",
            kind,
            "server. message. session.status session.idle session.created session.updated session.diff",
        )
        if kind == "server.connected" and not self.session:
            self.send_prompt()
        elif kind == "permission.asked":
            for id in self.answer_ids(about["id"], about["sessionID"] == self.session):
                with suppress(OSError):
                    self.fetch("POST", f"/permission/{id}/reply", {"reply": "once"})
        elif not self.is_ours(about.get("sessionID"), self.session):
            pass
        elif kind == "message.part.delta" and about["field"] == "text":
            self.text += about["delta"]
        elif kind == "message.part.updated":
            self.skip("kinds", about["part"]["type"], "text step- tool reasoning")
            return self.tool() if about["part"]["type"] == "tool" else None
        elif kind == "session.status" and about["status"]["type"] == "retry":
            self.retrying()
        elif kind == "session.error" and not flawed("waits-for-idle-after-an-error"):
            return self.fail(about["error"])
        elif kind == "session.idle":
            return self.text
        return None


PROTOCOLS: dict[str, type[Turn]] = {
    "acp": Acp,
    "codex": Codex,
    "codex-exec": CodexExec,
    "claude": Claude,
    "opencode": OpenCode,
}
