"""A turn with `opencode serve`."""

import json
import socket
from collections.abc import Iterator
from contextlib import suppress

from flaws import Failed, Lost, flawed
from provider import Died, Json, background, lines, parse
from turn import Turn

# Longer than the ten seconds between the server's heartbeats.
SILENCE_MAX = 25
KNOWN_EVENTS = "server. message. session.status session.idle session.created session.updated session.diff"


class Protocol(Turn):
    speaks_json = False
    stream = "/event"
    headers = ""

    def arguments(self) -> list[str]:
        return ["serve", "--port", "0"]

    def begin(self) -> None:
        self.port = 0
        self.session: str | None = None
        self.answers: set[str] = set()
        self.texts: set[str] = set()
        self.finish = None

    def stop(self) -> None:
        self.provider.stop(0)

    def cancel(self) -> None:
        self.call(f"/session/{self.session}/abort", {})

    def fetch(self, method: str, path: str, body: Json = None) -> tuple[int, Iterator[bytes]]:
        """HTTP/1.0, so that a body is just the rest of the stream."""
        connection = socket.socket()
        connection.settimeout(None if flawed("trusts-a-silent-stream") else SILENCE_MAX)
        connection.connect(("127.0.0.1", self.port))
        data = b"" if body is None else json.dumps(body).encode()
        head = f"{self.headers}content-type: application/json\r\ncontent-length: {len(data)}\r\n"
        connection.sendall(f"{method} {path} HTTP/1.0\r\n{head}\r\n".encode() + data)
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
            if status == 404 and self.thread:
                raise Lost(text.decode())
            return self.refused(text) if status >= 400 else json.loads(text or "true")
        except (OSError, ValueError) as error:
            if flawed("misses-the-death"):
                return None
            raise Failed(f"{path}: {error}") from None

    def listen(self) -> None:
        data: list[str] = []
        try:
            for whole_line in lines(self.fetch("GET", self.stream)[1]):
                line = whole_line if flawed("refuses-carriage-returns") else whole_line.removesuffix("\r")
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
        self.session = self.thread or (self.call("/session", {}) or {}).get("id")
        if self.session:
            self.remember(self.session)
            self.call(f"/session/{self.session}/prompt_async", {"parts": [{"type": "text", "text": self.prompt}]})

    def connect(self) -> None:
        if flawed("listens-only-after-the-reply"):
            self.send_prompt()
        background(self.listen)

    def handle(self, message: Json) -> str | None:
        if not isinstance(message, str):
            return self.take(message)
        self.printed(message)
        return None

    def printed(self, line: str) -> None:
        if "listening on" in line:
            self.port = int(line.rsplit(":", 1)[1])
            self.connect()

    def take(self, event: Json) -> str | None:
        kind, about = event["type"], event["properties"]
        self.skip("messages", kind, KNOWN_EVENTS)
        if kind == "server.connected" and not self.session:
            self.send_prompt()
        elif kind == "permission.asked":
            for id in self.answer_ids(about["id"], about["sessionID"] == self.session):
                with suppress(OSError):
                    self.fetch("POST", f"/permission/{id}/reply", self.consent({"reply": "once"}))
        elif kind == "question.asked" and not flawed("ignores-unknown-requests"):
            with suppress(OSError):
                self.fetch("POST", f"/question/{about['id']}/reject", {})
        elif self.is_ours(about.get("sessionID"), self.session):
            return self.happened(kind, about)
        return None

    def happened(self, kind: str, about: Json) -> str | None:
        if kind == "message.updated" and about["info"]["role"] == "assistant" and not about["info"].get("summary"):
            self.answers.add(about["info"]["id"])
            self.finish = about["info"].get("finish")
        elif kind == "message.part.delta" and about["partID"] in self.texts and not flawed("appends-every-update"):
            return self.piece(about["partID"], about["delta"])
        elif kind == "message.part.updated":
            return self.updated(about["part"])
        elif kind == "session.status" and about["status"]["type"] == "retry":
            self.retrying()
        elif kind == "session.error" and about["error"]["name"] != "ContextOverflowError":
            return None if flawed("waits-for-idle-after-an-error") else self.fail(about["error"])
        elif kind == "session.idle":
            return self.text if self.finish == "stop" else self.fail(f"the run finished with {self.finish}")
        return None

    def updated(self, part: Json) -> str | None:
        self.skip("kinds", part["type"], "text step- tool reasoning")
        if part["type"] == "text" and part["messageID"] in self.answers:
            self.texts.add(part["id"])
            (self.piece if flawed("appends-every-update") else self.whole)(part["id"], part["text"])
        return self.tool() if part["type"] == "tool" else None
