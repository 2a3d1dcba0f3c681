"""A turn with `opencode serve`, followed on the stream that has every folder's events."""

import os

import speaks_opencode
from provider import Json


class Protocol(speaks_opencode.Protocol):
    stream = "/global/event"

    def take(self, event: Json) -> str | None:
        # Only the server's own events name no folder.
        is_ours = event.get("directory") == os.getcwd() or event["payload"]["type"].startswith("server.")
        return super().take(event["payload"]) if is_ours else None
