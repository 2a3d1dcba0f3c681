"""Cases for Codex: sessions with its app-server, runs of `codex exec`, and command lines."""

import base64
import re
import shlex

from targets import Json

from .cases import Draw
from .codex_cases import LOGINS, PIXEL, exec_case, lines_case, server_case
from .codex_host import PAUSE, Host
from .compare import UUID, Message, masked
from .side import Entry, Side

STAND_IN = "codex"
REVISION = 1
IDS = re.compile(rf"(?:\b(?:msg|rs|resp)_)?{UUID}|\b(?:msg|rs|resp|call)_\w+|\bitem_\d+_\d+")
# Codex sends each of these from a task of its own, so on a busy machine other messages overtake it.
RACING = {"warning", "thread/settings/updated", "turn/start result", "account/login/completed", "account/updated"}
VARYING = {
    *("emittedAtMs", "startedAtMs", "completedAtMs", "durationMs", "startedAt", "completedAt", "timeUsedSeconds"),
    *(
        "createdAt",
        "updatedAt",
        "recencyAt",
        "processId",
        "userAgent",
        "serverName",
        "installationId",
        "version",
        "revision",
    ),
    *("nextCursor", "backwardsCursor", "turnsBackwardsCursor", "itemsBackwardsCursor"),
}
CONFIG = """
model = "{model}"
model_provider = "fake"
{top}

[model_providers.fake]
name = "fake"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = {retries[0]}
stream_max_retries = {retries[1]}
"""


def generate(draw: Draw) -> Json:
    choose = draw("settings").choice
    settings = {
        "model": choose(["gpt-fake", "fake-model"]),
        "retries": [choose([0, 1, 2]), choose([0, 1, 2])],
        "top": choose(["", "", 'sandbox_mode = "workspace-write"', 'approval_policy = "never"']),
    }
    kind = [server_case, exec_case, server_case, server_case, lines_case, server_case, exec_case, server_case]
    return kind[draw.seed % len(kind)](draw) | {"settings": settings, "login": choose(LOGINS)}


def play(case: Json, side: Side) -> None:
    side.write(side.home / ".codex/config.toml", CONFIG.format(url=side.model_url, **case["settings"]))
    side.write(side.workspace / "notes.txt", "Buy tea.\n")
    (side.workspace / "pixel.png").write_bytes(base64.b64decode(PIXEL))
    if case["login"]:
        side.write(side.home / ".codex/auth.json", case["login"])
    if "steps" in case:
        Host(side, case).play()
    for run in case.get("runs", []):
        rollouts = sorted(side.home.glob(".codex/sessions/*/*/*/*"))
        line = run["line"].replace("$thread", rollouts[0].stem[-36:] if rollouts else "none")
        codex = side.launch(*shlex.split(line))
        codex.send(run["stdin"])
        codex.finish()
    written = sorted(path for path in side.workspace.glob("*.txt") if path.name != "notes.txt")
    side.record("files", {path.name: path.read_text() for path in written})


def kind_of(message: Json) -> str:
    if "method" in message:
        return f"{message['method']} {message['params'].get('item', {}).get('type', '')}".strip()
    if "id" in message:
        return f"{message['id'].split()[0]} {'error' if 'error' in message else 'result'}"
    return f"{message['type']} {message.get('item', {}).get('type', '')}".strip()


def complaint(lines: list[str]) -> list[str]:
    """What says why Codex failed. The rest of stderr is progress, advice on usage, and its log."""
    said = r"(error|Error|ERROR:|No |Not |Failed|The --|API key|Successfully|Authentication|in `|  \[possible)"
    return [line for line in lines if re.match(said, line)]


def in_order_of_calls(value: Json) -> Json:
    """A turn holds its commands in the order in which they ended."""
    if isinstance(value, dict):
        return {key: in_order_of_calls(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    places = [at for at, item in enumerate(value) if isinstance(item, dict) and item.get("type") == "commandExecution"]
    ordered = dict(zip(places, sorted((value[at] for at in places), key=lambda item: item["command"]), strict=True))
    return [ordered.get(at) or in_order_of_calls(item) for at, item in enumerate(value)]


def view(case: Json, entries: list[Entry]) -> list[Message]:
    messages, stderr = [], list[str]()
    spawned = re.findall(r"'receiverThreadIds': \['([^']+)'", str(entries))
    is_parallel = any("together" in step for step in case.get("steps", []))
    for channel, value in entries:
        stream = channel.split()[-1]
        run = case["runs"][int(channel.split()[1]) - 1]["line"] if "runs" in case and " " in channel else ""
        if stream == "stderr":
            stderr.append(str(value))
        elif stream == "exit":
            messages.append(Message(channel, "exit", value | {"stderr": complaint(stderr)}))
            stderr = []
        elif stream != "stdout" or not isinstance(value, dict):
            messages += [] if "help" in run else [Message(channel, stream, value)]
        elif not (kind := kind_of(value)).startswith(PAUSE):
            params = value.get("params", {})
            call = params.get("itemId") or params.get("item", {}).get("id", "")
            lane = f"subagent {spawned.index(thread)}" if (thread := params.get("threadId")) in spawned else ""
            lane = kind if kind in RACING and not lane else lane
            # The calls of one reply run side by side.
            if is_parallel and (call.startswith("call_") or kind == "serverRequest/resolved"):
                lane, value = call or "resolved", masked(value, {"requestId"}) | {"id": None}
            value = in_order_of_calls(value) if is_parallel else value
            messages.append(Message(f"{channel} {lane}".strip(), kind, masked(value, VARYING)))
    return messages
