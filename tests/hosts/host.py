"""The reference host: sound, unless flaws.py names a way to break it.

host.py once PROTOCOL PROVIDER PROMPT [SESSION]    runs one prompt
host.py serve PROTOCOL PROVIDER                    serves prompts on a socket in HOME
host.py ask PROMPT [SESSION] | cancel SESSION | ready    its clients
"""

import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

from flaws import Failed, Lost, flawed

SOCKET = "host.sock"
CHILDREN = "children"
USUAL_SESSION = "chat-1"


def reworded(prompt: str) -> str:
    if flawed("passes-the-prompt-through-a-shell"):
        return os.path.expandvars(prompt)
    if flawed("sends-the-first-line"):
        return prompt.split("\n")[0]
    if flawed("sends-only-ascii"):
        return prompt.encode("ascii", "replace").decode()
    if flawed("takes-a-dash-for-a-flag"):
        return prompt.lstrip("- ")
    if flawed("cuts-a-long-prompt"):
        return prompt[:65536]
    return f"{prompt}\n{prompt}" if flawed("doubles-the-prompt") else prompt


class Host:
    def __init__(self, protocol: str, executable: str) -> None:
        from sessions import Sessions
        from turn import Turn

        self.protocol: type[Turn] = import_module("speaks_" + protocol.replace("-", "_").replace("/", "_")).Protocol
        self.executable = executable
        self.sessions = Sessions()
        self.turns: dict[Turn, str] = {}
        self.failures = 0
        self.is_cancelled = False
        self.stale_text = ""
        os.makedirs(CHILDREN, exist_ok=True)
        if not flawed("dies-without-cleaning-up"):
            signal.signal(signal.SIGTERM, self.shut_down)

    def shut_down(self, *_: object) -> None:
        for turn in list(self.turns):
            turn.provider.signal(signal.SIGKILL)
        os._exit(1)

    def prompt(self, prompt: str, session: str = USUAL_SESSION) -> tuple[int, str]:
        failures_before = self.failures
        try:
            with self.sessions.turn_in(session) as had_to_wait:
                if had_to_wait and flawed("drops-a-prompt-while-busy"):
                    return 0, ""
                if flawed("drops-its-queue") and self.failures > failures_before:
                    threading.Event().wait()
                if (flawed("keeps-a-dead-session") and self.failures) or self.is_cancelled:
                    raise Failed("the session is busy")
                return 0, self.reply(reworded(prompt), session)
        except Failed as failure:
            return 1, "the turn failed" if flawed("hides-the-cause") else str(failure)

    def reply(self, prompt: str, session: str) -> str:
        try:
            return self.attempt(prompt, session)
        except Lost:
            if flawed("retries-a-lost-session"):
                raise
            print("the provider has lost this session, so it starts afresh", file=sys.stderr)
            self.sessions.remember(session, None)
        except Failed as failure:
            self.failures += 1
            if flawed("forgets-after-a-failure"):
                self.sessions.remember(session, None)
            for turn in list(self.turns) if flawed("fails-everything") else []:
                turn.provider.inbox.put(failure)
            if not flawed("resends-blindly"):
                raise
        return self.attempt(prompt, session)

    def attempt(self, prompt: str, session: str) -> str:
        thread = self.sessions.thread_of(session)
        turn = self.protocol(self.executable, prompt, thread, lambda opened: self.sessions.remember(session, opened))
        self.turns[turn] = session
        record = f"{CHILDREN}/{turn.provider.process.pid}"
        os.close(os.open(record, os.O_CREAT))
        try:
            return self.stale_text + turn.run()
        except Failed:
            if flawed("keeps-a-cancelled-reply") and turn.cancelled:
                self.stale_text = turn.text
            if flawed("saves-only-after-success"):
                self.sessions.remember(session, thread)
            if flawed("cleans-up-only-after-success"):
                turn.provider.abandon()
            raise
        finally:
            turn.stop()
            del self.turns[turn]
            os.remove(record)

    def cancel(self, session: str) -> None:
        from provider import CANCEL

        turns = [turn for turn, its in list(self.turns.items()) if its == session or flawed("cancels-everything")]
        self.is_cancelled = not turns and flawed("remembers-a-cancel")
        for turn in turns:
            turn.provider.inbox.put(CANCEL)

    def serve(self) -> None:
        for pid in [] if flawed("forgets-its-children") else os.listdir(CHILDREN):
            with suppress(OSError):
                os.remove(f"{CHILDREN}/{pid}")
                os.killpg(int(pid), signal.SIGKILL)
        with suppress(OSError):
            os.remove(SOCKET)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(SOCKET)
        listener.listen()
        while True:
            threading.Thread(target=self.attend, args=[listener.accept()[0]], daemon=True).start()

    def attend(self, client: socket.socket) -> None:
        with client:
            verb, *arguments = json.loads(client.makefile().readline())
            if verb == "cancel":
                self.cancel(*arguments)
            client.sendall(json.dumps(self.prompt(*arguments) if verb == "ask" else (0, "")).encode())


def call_daemon(request: list[str]) -> tuple[int, str]:
    try:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(SOCKET)
        connection.sendall(json.dumps(request).encode() + b"\n")
        status, text = json.loads(connection.makefile().read())
    except (OSError, ValueError):
        return 1, "the daemon has gone"
    return status, text


def main(verb: str, *arguments: str) -> None:
    os.chdir(os.environ["HOME"])
    if verb == "serve":
        Host(*arguments).serve()
    status, text = Host(*arguments[:2]).prompt(*arguments[2:]) if verb == "once" else call_daemon([verb, *arguments])
    stream = sys.stderr.buffer if status else sys.stdout.buffer
    if flawed("exits-with-output-unwritten"):
        os.set_blocking(stream.fileno(), False)
        os.write(stream.fileno(), text.encode() + b"\n")
        os._exit(status)
    stream.write(text.encode(errors="replace") + b"\n")
    stream.flush()
    os._exit(status)


main(*sys.argv[1:])
