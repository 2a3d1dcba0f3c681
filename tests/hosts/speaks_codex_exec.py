"""A turn with `codex exec --json`."""

from flaws import Lost, flawed
from provider import Died, Json
from turn import Turn


class Protocol(Turn):
    def arguments(self) -> list[str]:
        return ["exec", "--json", *(["resume", self.thread] if self.thread else []), "-"]

    def begin(self) -> None:
        self.provider.write(self.prompt)
        self.provider.close_input()

    def step(self) -> str | None:
        try:
            return super().step()
        except Died as death:
            raise Lost(str(death)) if "no rollout found" in str(death) else death from None

    def handle(self, message: Json) -> str | None:
        kind = message["type"]
        self.skip("messages", kind, "thread. turn. item. error")
        if kind == "thread.started":
            self.remember(message["thread_id"])
        elif kind == "item.completed":
            return self.completed(message["item"])
        elif kind == "error":
            self.retrying()
        elif kind == "turn.failed":
            return self.fail(message["error"])
        return self.text if kind == "turn.completed" else None

    def completed(self, item: Json) -> str | None:
        self.skip("kinds", item["type"], "agent_message reasoning command_execution")
        if item["type"] == "agent_message":
            # Nothing is streamed here, so a host would need pieces of its own to have these flaws.
            is_cut_up = flawed("drops-repeated-pieces") or flawed("trims-each-piece")
            for text in item["text"] if is_cut_up else [item["text"]]:
                self.piece(item["id"], text)
        return self.tool() if item["type"] == "command_execution" else None
