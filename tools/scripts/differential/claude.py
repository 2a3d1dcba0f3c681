"""Cases for Claude Code."""

import re

from targets import Json

from .cases import Draw
from .compare import UUID, Message, masked
from .side import Entry, Side

STAND_IN = "claude"
REVISION = 1
IDS = re.compile(rf"{UUID}|\b(?:msg|call|toolu)_\w+")
VARYING = {"duration_ms", "duration_api_ms", "total_cost_usd"}


def generate(draw: Draw) -> Json:
    text = draw("text").choice(["Hello", "Grüße 🌍", "two\nlines"])
    return {"script": {"turns": [{"say": text}]}, "arguments": ["-p", "go"]}


def play(case: Json, side: Side) -> None:
    side.env |= {"ANTHROPIC_BASE_URL": side.model_url, "ANTHROPIC_API_KEY": "made-up"}
    side.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    side.launch(*case["arguments"]).finish()


def view(case: Json, entries: list[Entry]) -> list[Message]:
    return [Message(channel, channel.split()[-1], masked(value, VARYING)) for channel, value in entries]
