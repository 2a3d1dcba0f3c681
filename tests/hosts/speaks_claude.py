"""A turn in Claude Code's stream-json."""

from flaws import Failed, Lost, flawed
from provider import Json
from turn import Turn


class Protocol(Turn):
    def arguments(self) -> list[str]:
        return [
            *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--include-partial-messages", "--permission-prompt-tool", "stdio"),
            *(["--resume", self.thread] if self.thread else []),
        ]

    def begin(self) -> None:
        self.is_ready = False
        self.blocks = 0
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
        if not self.is_ours(message.get("parent_tool_use_id"), None):
            return None
        if kind == "control_response":
            self.replied(message["response"])
        elif kind == "control_request":
            self.answer(message["request_id"], message["request"])
        elif kind == "system":
            self.skip("kinds", message["subtype"], "init status")
            if message["subtype"] == "init":
                self.remember(message["session_id"])
            elif message["subtype"] == "api_retry":
                self.retrying()
        elif kind == "stream_event" and "text" in message["event"].get("delta", {}):
            return self.piece(message["parent_tool_use_id"] or self.blocks, message["event"]["delta"]["text"])
        elif kind == "assistant" and "error" not in message:
            for block in message["message"]["content"]:
                if block["type"] == "text":
                    self.whole(self.blocks, block["text"])
                self.blocks += 1
        elif kind == "user":
            return self.tool()
        elif kind == "result" and ("origin" not in message or flawed("ignores-turn-ids")):
            return self.ended(message)
        return None

    def ended(self, result: Json) -> str:
        if result.get("startup_failure_reason") == "resume_target_not_found":
            raise Lost(str(result["errors"]))
        is_cut_short = result.get("stop_reason") in ("max_tokens", "refusal")
        return self.fail(result) if result["is_error"] or result["subtype"] != "success" or is_cut_short else self.text

    def answer(self, id: Json, request: Json) -> None:
        if request["subtype"] == "can_use_tool":
            consent = self.consent({"behavior": "allow", "updatedInput": request["input"]})
            for answer_id in self.answer_ids(id):
                self.respond(answer_id, subtype="success", response=consent)
        elif not flawed("ignores-unknown-requests"):
            self.respond(id, subtype="error", error="Unsupported")

    def replied(self, response: Json) -> None:
        if response["request_id"] != "initialize":
            if flawed("refuses-stray-replies"):
                raise Failed("nobody asked")
        elif response["subtype"] == "error":
            self.refused(response["error"])
        else:
            self.is_ready = True
            self.provider.send({"type": "user", "message": {"role": "user", "content": self.prompt}})
