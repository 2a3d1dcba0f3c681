"""Cases for OpenCode 1. opencode_cases.py makes them, and opencode_host.py plays those for the server."""

import atexit
import functools
import json
import re
import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack

from targets import Json

from . import opencode_cases
from .compare import Message, masked
from .opencode_host import PASSWORD, Host
from .side import Entry, Process, Side, fresh_side

STAND_IN = "opencode"
REVISION = 1
IDS = re.compile(r"(?:ses|msg|prt|per|que|call)_[0-9a-f]{12}[0-9A-Za-z]{14}|err_[0-9a-f]{8}|\b0[0-9A-Z]{25}\b")
VARYING = {"created", "updated", "completed", "start", "end", "next", "timestamp", "slug", "cursor"}
STACK = re.compile(r'\\n    at [^"]*')
MODEL_PORT = 4010
LOGIN = {"anthropic": {"type": "api", "key": "made-up"}}

generate = opencode_cases.generate


def prepare(side: Side) -> None:
    side.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
    # Without these it runs `npm install`.
    side.write(side.home / ".config/opencode/node_modules/.keep", "")
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    side.write(side.home / ".config/opencode/package-lock.json", lock)


def start_server(side: Side) -> int:
    """Gives its port. The banner is left out of the record, since the real side shares one server."""
    server = side.launch("serve", "--port", "0", env={"OPENCODE_SERVER_PASSWORD": PASSWORD})
    port = int(server.stdout.until(lambda line: "listening" in line, within=120).rsplit(":", 1)[1])
    side.entries.clear()
    return port


@functools.cache
def shared_server(program: str) -> tuple[Side, int]:
    """The real one takes seconds to start, and one more for each new folder. So its cases share both."""
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    side = cleanup.enter_context(fresh_side(""))
    side.program = program
    prepare(side)
    return side, start_server(side)


def play(case: Json, side: Side) -> None:
    prepare(side)
    is_fake, port = side.program.startswith(str(side.root)), None
    if is_fake:
        side.write(side.root / "bin/opencode.json", case["script"] | {"backoff": "2s"})
    elif "line" not in case:
        side.serve_model(side.root / "script.json", MODEL_PORT)
        shared, port = shared_server(side.program)
        side.root, side.workspace = shared.root, shared.workspace
    side.workspace /= case["settings"]["folder"]
    for made in side.workspace.glob("*"):
        shutil.rmtree(made) if made.is_dir() else made.unlink()
    model = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    models = {
        "fake-model": model | {"limit": {"context": case["settings"]["context"], "output": 1000}},
        "other-model": model,
    }
    options = {"baseURL": f"{side.model_url}/v1", "apiKey": "made-up"}
    settings = {
        "$schema": "https://opencode.ai/config.json",
        "model": "fake/fake-model",
        "enabled_providers": ["fake"],
        "permission": case["settings"]["permission"],
        "agent": {"reviewer": {"mode": "primary", "model": "fake/other-model", "permission": {"edit": "deny"}}},
        "command": {"greet": {"template": "Greet them for $ARGUMENTS"}},
        "provider": {"fake": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}},
    }
    for name, content in {"opencode.json": settings, "notes.txt": "first\nsecond\n", "secrets.env": "A=1"}.items():
        side.write(side.workspace / name, content)
    if "line" in case:
        side.write(side.home / ".local/share/opencode/auth.json", LOGIN)
        for line in case["line"].split(" ; "):
            command, _, piped = line.partition(" < ")
            run(side.launch(*command.split()), piped, is_server=line.startswith("serve --port"))
    else:
        Host(side, port or start_server(side)).play(case)


def run(process: Process, piped: str, *, is_server: bool) -> None:
    process.send(piped)
    if is_server:
        process.stdout.until(lambda line: "listening" in line)
        process.signal(signal.SIGTERM)
    process.finish()


def view(case: Json, entries: list[Entry]) -> list[Message]:
    messages = list(events([value for channel, value in entries if channel == "events"]))
    for channel, value in entries:
        if channel in ("http", "prompts"):
            messages.append(Message(channel, IDS.sub("ID", value["call"]), value))
        elif channel != "events":
            is_help = channel.endswith("stderr") and re.search("--help|--nope", case.get("line", ""))
            kind = value.get("type", "line") if isinstance(value, dict) else "line"
            messages.append(Message(channel, "help" if is_help else f"{channel.split()[-1]} {kind}", value))
    return [Message(channel, kind, masked(value, VARYING)) for channel, kind, value in messages]


def events(stream: list[Json]) -> Iterator[Message]:
    """Sorts the stream into channels. Sessions run side by side, as do tool calls and the server's bookkeeping."""
    sessions: dict[str, int] = {}
    calls: dict[str, int] = {}
    requests: dict[str, str] = {}
    open_calls: dict[str, str] = {}
    seen: set[tuple[str, str]] = set()
    run: list[Message] = []
    for event in stream:
        kind, subject = event["type"], dict(event["properties"])
        info, part = subject.get("info", {}), subject.get("part", {})
        session = subject.get("sessionID", "")
        if session == "ses_fence" or kind == "server.heartbeat":
            continue
        channel = f"session {sessions.setdefault(session, len(sessions))}" if session else kind
        subject.pop("time", None)
        if kind == "session.error":
            subject = json.loads(STACK.sub("", json.dumps(subject)))
        if kind in ("session.updated", "session.diff") or "diffs" in str(info) or not session:
            # How often these come, and what has happened by then, is a race. The first of each is not.
            channel, subject = f"{channel} {kind}", {} if kind == "session.updated" else subject
            if (channel, kind) not in seen:
                yield Message(channel, kind, subject)
            seen.add((channel, kind))
        elif part.get("type") == "tool" and part["state"]["status"] != "pending":
            channel, status = f"call {calls.setdefault(part['id'], len(calls))}", part["state"]["status"]
            open_calls[part["id"]] = part["messageID"] if status == "running" else ""
            if status == "running":
                subject["part"] = part | {"state": {"input": part["state"]["input"]}}
            if (channel, status) not in seen:
                yield Message(f"{channel}", f"tool {part['tool']} {status}", subject)
            seen.add((channel, status))
        elif kind.startswith(("permission.", "question.")):
            call = subject["tool"]["callID"] if "tool" in subject else requests.get(subject["requestID"], "")
            requests[subject.get("id", "")] = call
            yield Message(f"requests of {call}", kind, subject)
        elif kind == "todo.updated":
            yield Message(f"{channel} {kind}", kind, subject)
        elif part.get("type") == "tool":
            calls.setdefault(part["id"], len(calls))
            run.append(Message(channel, "tool pending", subject))
        else:
            if part.get("type") == "step-finish":
                subject["calls_still_open"] = list(open_calls.values()).count(part["messageID"])
            detail = part.get("type") or info.get("role") or subject.get("status", {}).get("type", "")
            run.append(Message(channel, f"{kind} {detail}".strip(), subject))
    yield from with_last_words(run)


def with_last_words(messages: list[Message]) -> Iterator[Message]:
    """The real server writes a message out some time after it emits it, so an event may show a later state."""
    announced = set()
    for at, message in enumerate(messages):
        if message.kind == "message.updated assistant" and (info := message.value["info"])["id"] not in announced:
            announced.add(info["id"])
            start = {key: value for key, value in info.items() if key not in ("time", "tokens", "finish", "error")}
            yield Message(message.channel, "message.updated announced", start)
            continue
        later = (each for each in messages[at + 1 :] if each.channel == message.channel)
        for following in later if message.kind == "message.updated assistant" else ():
            if following.kind != message.kind or following.value["info"]["id"] != message.value["info"]["id"]:
                break
            message = following
        yield message
