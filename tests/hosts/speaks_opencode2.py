"""A turn with `opencode serve` of OpenCode 2."""

from base64 import b64encode
from contextlib import suppress

import speaks_opencode
from flaws import flawed
from provider import Json

KNOWN_EVENTS = "server. created renamed inbox. execution. step. text. usage."


class Protocol(speaks_opencode.Protocol):
    stream = "/api/event"

    def cancel(self) -> None:
        self.call(f"/api/session/{self.session}/interrupt", None)

    def send_prompt(self) -> None:
        self.session = self.thread or (self.call("/api/session", {}) or {"data": {}})["data"].get("id")
        if self.session:
            self.remember(self.session)
            self.call(f"/api/session/{self.session}/prompt", {"text": self.prompt})

    def printed(self, line: str) -> None:
        if "listening on" in line:
            self.port = int(line.rsplit(":", 1)[1])
        elif line.startswith("server password "):
            login = b64encode(f"opencode:{line.split()[2]}".encode()).decode()
            self.headers = f"authorization: Basic {login}\r\n"
            self.connect()

    def take(self, event: Json) -> str | None:
        kind, about = event["type"].removeprefix("session."), event["data"]
        self.skip("messages", kind, KNOWN_EVENTS)
        if kind == "server.connected" and not self.session:
            self.send_prompt()
        elif kind == "permission.asked":
            for id in self.answer_ids(about["id"], about["sessionID"] == self.session):
                with suppress(OSError):
                    path = f"/api/session/{about['sessionID']}/permission/{id}/reply"
                    self.fetch("POST", path, self.consent({"decision": "once"}))
        elif kind == "form.created" and not flawed("ignores-unknown-requests"):
            with suppress(OSError):
                self.fetch("DELETE", f"/api/session/{about['form']['sessionID']}/form/{about['form']['id']}")
        elif self.is_ours(about.get("sessionID"), self.session):
            return self.happened(kind, about)
        return None

    def happened(self, kind: str, about: Json) -> str | None:
        part = about.get("assistantMessageID"), about.get("ordinal")
        if kind == "text.delta":
            return self.piece(part, about["delta"])
        if kind == "text.ended":
            self.whole(part, about["text"])
        elif kind == "tool.called":
            return self.tool()
        elif kind == "retry.scheduled":
            self.retrying()
        elif kind in ("execution.failed", "execution.interrupted"):
            return self.fail(about)
        return self.text if kind == "execution.succeeded" else None
