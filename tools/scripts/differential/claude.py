"""Claude Code in the differential test. claude_cases.py makes the cases, and claude_host.py takes their steps."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from targets import Json

from .claude_cases import generate
from .claude_host import Host
from .compare import UUID, Message, masked
from .side import Entry, Side, parsed

__all__ = ["IDS", "REVISION", "STAND_IN", "generate", "play", "view"]

STAND_IN = "claude"
REVISION = 2
IDS = re.compile(rf"{UUID}|(?:msg|call)_[0-9a-f]+\b|\b0\w{{8}}-[0-9a-f]{{8}}\b|\ba[0-9a-f]{{16}}\b|TASK\w+")
MEASURES = {
    *("duration_ms", "duration_api_ms", "total_duration_ms", "total_api_duration_ms", "totalDurationMs"),
    *("retry_delay_ms", "end_time", "pid", "total_cost_usd", "costUSD"),
    *("input_tokens", "output_tokens", "inputTokens", "outputTokens", "total_tokens"),
    *("totalTokens", "pre_tokens", "post_tokens", "percentage", "total_lines_added"),
    *("total_lines_removed"),
}
"""Times and statistics, most of which follow from the size of the real program's own prompts."""
ADVICE_PATTERNS = [
    r"(?<=This is a server-side issue, usually temporary).*",
    r"(?<=safeguards flagged this message).*(?=\n\nMessage ID)",
    r"(?<=can't help with this).*(?=\n\nMessage ID)",
    r"(?<=only change while the session is idle\.).*",
    r"(?<=trust_accepted requires trusted_directory).*",
    r"(?<=^https://).*/oauth/authorize.*",
    r"^(?:error type \w+, )?HTTP \w+, (?=model sent to the API)",
    r"(?<=Your response above was stopped by a safety classifier).*",
    r"(?<=Resume directly).*",
    r"(?<=no visible output\. Please continue).*",
    r"(?<=to complete this request\.).*",
    r"(?<=ran out of context\.).*",
    r"(?<=Claude no longer sees what you sent that got the error\.).*",
    r"(?<=\(ECONNRESET\)\.).*",
    r"(?<=output token maximum\.).*",
    r"(?<=^Prompt is too long).*",
    r"(?<=\(max 32MB\)\.).*",
    r"(?<=to proceed with this tool use\.).*",
    r"(?<=needs approval\.).*",
    r"(?<=in don't ask mode\.).*",
    r"(?<=Permission for this tool use was denied\.).*",
    r"(?<=message: string\}\.).*",
    r"(?<=You are not in plan mode\.)[^<]*",
    r"(?<=</command-name>).*",
    r"(?<=\.output\.) You will be notified.*",
    r"(?<=JSON Parse error).*",
    r"(?<=must be an integer or null).*",
    r" \(file state is current.*",
    r"\n\nThis tool's input schema was not in your prompt.*",
    r"\nThis is a configuration issue.*?(?=</)",
    r"^.*(?=The report follows:)",
    r" \(use SendMessage with.*",
]
ADVICE = re.compile("|".join(ADVICE_PATTERNS), re.DOTALL)
"""The advice for the model or the user that goes with some messages. The fake has the rest of each, and not this."""


def play(case: Json, side: Side) -> None:
    side.env |= {"ANTHROPIC_BASE_URL": side.model_url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", **case["env"]}
    # Root may bypass permissions only in a sandbox, which this is.
    side.env["IS_SANDBOX"] = "1"
    for path, content in case["files"].items():
        side.write(side.root / path, content)
    host = Host(side, case["answers"])
    for step in case["steps"]:
        host.take(step)
    side.record("written", {file.name: file.read_text() for file in sorted(side.workspace.glob("n*.txt"))})
    if case.get("transcripts"):
        side.record("transcripts", sorted(branch(file) for file in side.home.glob(".claude/projects/*/*.jsonl")))


def branch(transcript: Path) -> list[str]:
    """The texts of the last message in a transcript and of those that it follows, as the SDKs read them."""
    records = {each["uuid"]: each for each in map(json.loads, transcript.read_text().splitlines()) if "uuid" in each}
    record, texts = list(records.values())[-1], list[str]()
    while record:
        if content := record.get("message", {}).get("content"):
            texts.insert(0, content if isinstance(content, str) else content[0]["text"])
        record = records.get(record["parentUuid"])
    return texts


def view(case: Json, entries: list[Entry]) -> list[Message]:
    requests = {step["send"]["request_id"]: step["send"]["request"] for step in case["steps"] if is_control(step)}
    text = json.dumps(list(whole_documents(entries)))
    for task in set(re.findall(r'"backgroundTaskId": "(\w+)"', text)):
        text = text.replace(task, f"TASK{task}")
    messages = [
        Message(channel, kind_of(channel, value, requests), masked(plain(value), MEASURES))
        for channel, value in json.loads(text)
    ]
    return [apart(message) for message in in_settled_order(messages)]


def is_control(step: Json) -> bool:
    return isinstance(step.get("send"), dict) and "request" in step["send"]


def whole_documents(entries: list[Entry]) -> Iterator[Entry]:
    """Joins the lines of JSON that was printed for people."""
    lines = list[str]()
    for channel, value in entries:
        if value == "{" or lines:
            lines.append(value)
            if value != "}":
                continue
            value, lines = parsed("\n".join(lines)), []
        yield Entry(channel, value)


def kind_of(channel: str, message: Json, requests: Json) -> str:
    if isinstance(message, str):
        aside = re.match(r"\(Did you mean|Anthropic base URL", message)
        return f"{channel.split()[-1]} {aside[0].lstrip('(')}" if aside else channel.split()[-1]
    if not isinstance(message, dict) or "type" not in message:
        return channel.split()[-1]
    request = message.get("request", {})
    content = message["message"]["content"] if message["type"] in ("user", "assistant") else None
    details = [
        message.get("subtype") if message["type"] != "result" else None,
        message.get("state"),
        message["event"]["type"] if message["type"] == "stream_event" else None,
        request.get("subtype"),
        request.get("callback_id") or request.get("message", {}).get("method"),
        requests.get(message.get("response", {}).get("request_id"), {}).get("subtype"),
        "replay" if message.get("isReplay") else content[0]["type"] if isinstance(content, list) else None,
    ]
    return " ".join([message["type"], *filter(None, details)])


def plain(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return ADVICE.sub("", value) if isinstance(value, str) else value


def apart(message: Message) -> Message:
    """An MCP server's handshake goes on beside everything else."""
    is_handshake = message.kind.startswith("control_request mcp_message") and not message.kind.endswith("tools/call")
    is_echo = message.kind == "control_response" and re.search(
        r'"mcp_response": (?!.*"content")', json.dumps(message.value)
    )
    return message._replace(channel=f"{message.channel}, MCP") if is_handshake or is_echo else message


def call_of(message: Message) -> int:
    return min(map(int, re.findall(r"call_(\d+)", json.dumps(message.value))), default=0)


def in_settled_order(messages: list[Message]) -> list[Message]:
    """The real program starts on a call while the rest of the reply streams, and some calls run side by side.

    So what follows the first call of a reply goes after that reply, and what several calls bring about goes by call.
    """
    ordered, held, calls = list[Message](), list[Message](), 0
    for message in messages:
        is_main = isinstance(message.value, dict) and not message.value.get("parent_tool_use_id")
        is_reply = is_main and message.kind.startswith(("assistant", "stream_event"))
        is_new_reply = message.kind == "stream_event message_start" or (
            is_reply
            and message.kind.startswith("assistant")
            and message.value["message"]["id"] not in json.dumps(ordered[-9:])
        )
        if is_new_reply or message.kind in ("result", "exit"):
            ordered += by_call(held) if calls > 1 else held
            held, calls = [], 0
        (held if calls and not is_reply else ordered).append(message)
        calls += is_reply and message.kind == "assistant tool_use"
    return ordered + held


def by_call(messages: list[Message]) -> list[Message]:
    """Messages that name no call keep their places."""
    named = iter(sorted((each for each in messages if call_of(each)), key=call_of))
    return [next(named) if call_of(each) else each for each in messages]
