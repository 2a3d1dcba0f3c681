"""A small chat daemon on `sessim runtime`, and its client.

usage: daemon.py serve SESSIM codex|opencode
       daemon.py ask SESSION PROMPT | cancel SESSION | ready
"""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import uuid
from pathlib import Path
from typing import Any, TextIO

FOLDER = Path.home() / ".chat"
SOCKET = FOLDER / "socket"
APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")


class Failure(Exception):
    def __init__(self, code: str, message: str):
        super().__init__(message)
        self.code = code


class Runtime:
    def __init__(self, sessim: str, provider: str):
        command = [sessim, "runtime", "--dir", str(FOLDER / "runtime")]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.provider = provider
        self.writing = threading.Lock()
        self.listeners: list[queue.SimpleQueue[Any]] = []

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        with self.writing:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def read(self) -> None:
        """Answers callbacks, and gives every other message to all who listen."""
        assert self.process.stdout
        for message in map(json.loads, self.process.stdout):
            if "id" not in message or "method" not in message:
                for listener in list(self.listeners):
                    listener.put(message)
            elif message["params"].get("method") in APPROVALS:
                self.send(id=message["id"], result={"decision": "decline"})
            else:
                self.send(id=message["id"], error={"message": "this host cannot answer that"})

    def listen(self) -> "queue.SimpleQueue[Any]":
        heard: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.listeners.append(heard)
        return heard

    def call(self, method: str, **params: str) -> Any:
        request, heard = str(uuid.uuid4()), self.listen()
        self.send(id=request, method=method, params=params)
        reply = next(message for message in iter(heard.get, None) if message.get("id") == request)
        self.listeners.remove(heard)
        if "error" in reply:
            raise Failure(**reply["error"])
        return reply["result"]

    def open(self, chat: str, out: TextIO) -> str:
        """A session keeps its thread for good, so a chat whose thread is lost needs a new session."""
        try:
            self.call("open-session", session=session_of(chat), provider=self.provider)
        except Failure as failure:
            if failure.code != "provider-refused" or "thread/resume" not in str(failure):
                raise
            print(json.dumps({"note": f"starting a new conversation: {failure}"}), file=out, flush=True)
            self.call("open-session", session=session_of(chat, afresh=True), provider=self.provider)
        return session_of(chat)

    def ask(self, chat: str, text: str, out: TextIO) -> None:
        session, heard = self.open(chat, out), self.listen()
        try:
            sent = self.call("prompt", session=session, text=text, during_turn="wait")
            turn = sent["turn"]
            for notice in iter(heard.get, None):
                method, params = notice.get("method"), notice.get("params", {})
                if params.get("session") != session:
                    continue
                if params.get("message") == sent["message"]:
                    if method == "prompt/undelivered":
                        raise Failure("undelivered", params["reason"])
                    turn = params["turn"]
                elif method == "turn/text" and params["turn"] == turn:
                    print(json.dumps({"text": params["text"]}), file=out, flush=True)
                elif method == "turn/ended" and params["turn"] == turn:
                    if params["status"] != "completed":
                        raise Failure(params["status"], params["error"] or params["status"])
                    return
        finally:
            self.listeners.remove(heard)

    def serve(self, connection: socket.socket) -> None:
        with connection, connection.makefile() as request, connection.makefile("w") as out:
            try:
                match json.loads(request.readline()):
                    case ["ask", chat, text]:
                        self.ask(chat, text, out)
                    case ["cancel", chat]:
                        self.call("interrupt", session=session_of(chat))
                print(json.dumps({"error": None}), file=out)
            except Failure as failure:
                print(json.dumps({"error": str(failure)}), file=out)


def session_of(chat: str, afresh: bool = False) -> str:
    name = str(uuid.uuid5(uuid.NAMESPACE_URL, chat))
    if afresh:
        (FOLDER / name).write_text(str(uuid.uuid4()))
    return (FOLDER / name).read_text() if (FOLDER / name).exists() else name


def daemon(sessim: str, provider: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    SOCKET.unlink(missing_ok=True)
    runtime, listener = Runtime(sessim, provider), socket.create_server(str(SOCKET), family=socket.AF_UNIX)

    def accept() -> None:
        while True:
            threading.Thread(target=runtime.serve, args=[listener.accept()[0]], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: runtime.process.terminate())
    runtime.read()
    os._exit(runtime.process.wait())


def client(words: list[str]) -> str | None:
    """Returns why the request failed, if it did."""
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(str(SOCKET)):
            return "the daemon is not running"
        connection.sendall(json.dumps(words).encode() + b"\n")
        for message in map(json.loads, connection.makefile()):
            if "error" in message:
                return str(message["error"]) if message["error"] else None
            if "note" in message:
                print(message["note"], file=sys.stderr)
            sys.stdout.buffer.write(message.get("text", "").encode())
            sys.stdout.buffer.flush()
    return "the daemon has ended"


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        daemon(*sys.argv[2:])
    sys.exit(client(sys.argv[1:]))
