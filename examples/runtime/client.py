"""Runs one prompt through `sessim runtime`, and prints the reply.

usage: client.py SESSIM codex|opencode SESSION PROMPT
"""

import fcntl
import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote


def converse(runtime: "subprocess.Popen[bytes]", provider: str, prompt: str) -> str | None:
    """Returns why the turn failed, if it did."""
    assert runtime.stdin and runtime.stdout
    stdin = runtime.stdin

    def send(**message: Any) -> None:
        stdin.write(json.dumps(message).encode() + b"\n")
        stdin.flush()

    def ask(method: str, **params: str) -> None:
        send(id=method, method=method, params={"session": "chat", **params})

    turn = None
    ended: dict[str, Any] = {}

    def interrupt(*_: object) -> None:
        if turn is None:
            sys.exit("cancelled")
        ask("interrupt")

    signal.signal(signal.SIGINT, interrupt)
    ask("open-session", provider=provider)
    for line in runtime.stdout:
        match json.loads(line):
            case {"error": {"message": why}}:
                return str(why)
            case {"id": "open-session"}:
                ask("prompt", text=prompt)
            case {"id": "prompt", "result": result}:
                turn = result["turn"]
            case {"id": asked, "method": _, "params": {"method": method}} if method.endswith("/requestApproval"):
                send(id=asked, result={"decision": "decline"})
            case {"id": asked, "method": _}:
                send(id=asked, error={"message": "this client cannot answer that"})
            case {"method": "turn/text", "params": {"text": text}}:
                sys.stdout.buffer.write(text.encode())
                sys.stdout.buffer.flush()
            case {"method": "turn/ended", "params": params}:
                ended[params["turn"]] = params
        # A short turn can end before the prompt is answered.
        if turn in ended:
            return None if ended[turn]["status"] == "completed" else str(ended[turn]["error"] or "interrupted")
    return "the runtime ended"


def main(sessim: str, provider: str, session: str, prompt: str) -> str | None:
    folder = Path.home() / ".chats" / f"chat-{quote(session, safe='')}"
    folder.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    with open(folder / "turn", "w") as lock:
        # A folder takes one runtime at a time, so a session's prompts take turns.
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = [sessim, "runtime", "--dir", str(folder)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        ) as runtime:
            return converse(runtime, provider, prompt)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
