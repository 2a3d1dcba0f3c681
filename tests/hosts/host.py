"""The reference host: sound, unless flaws.py names a way to break it.

host.py once PROTOCOL PROVIDER PROMPT    runs one prompt
host.py serve PROTOCOL PROVIDER          serves prompts, one at a time, on a socket in HOME
host.py ask PROMPT | cancel | ready      its clients
"""

import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress

from flaws import Failed, flawed

SOCKET = os.path.expanduser("~/host.sock")
CHILD = os.path.expanduser("~/provider.pid")


class Host:
    def __init__(self, protocol: str, executable: str) -> None:
        from protocols import PROTOCOLS, Turn

        self.protocol = PROTOCOLS[protocol]
        self.executable = executable
        self.turn: Turn | None = None
        self.busy = threading.Lock()
        self.failures = 0
        if not flawed("dies-without-cleaning-up"):
            signal.signal(signal.SIGTERM, self.shut_down)

    def shut_down(self, *_: object) -> None:
        if self.turn:
            self.turn.provider.signal(signal.SIGKILL)
        os._exit(1)

    def prompt(self, prompt: str) -> tuple[int, str]:
        status, text = self.attempt(prompt)
        return self.attempt(prompt) if status and flawed("resends-blindly") else (status, text)

    def attempt(self, prompt: str) -> tuple[int, str]:
        self.turn = turn = self.protocol(self.executable, prompt)
        with open(CHILD, "w") as file:
            file.write(str(turn.provider.process.pid))
        try:
            return 0, turn.run()
        except Failed as failure:
            self.failures += 1
            return 1, str(failure)
        finally:
            turn.stop()
            self.turn = None
            os.remove(CHILD)

    def serve(self) -> None:
        if not flawed("forgets-its-children"):
            with suppress(OSError, ValueError), open(CHILD) as file:
                os.killpg(int(file.read()), signal.SIGKILL)
        with suppress(OSError):
            os.remove(SOCKET)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(SOCKET)
        listener.listen()
        while True:
            threading.Thread(target=self.attend, args=[listener.accept()[0]], daemon=True).start()

    def attend(self, client: socket.socket) -> None:
        from provider import CANCEL

        with client:
            verb, *arguments = json.loads(client.makefile().readline())
            outcome = (0, "")
            if verb == "cancel" and self.turn:
                self.turn.provider.inbox.put(CANCEL)
            elif verb == "ask":
                failures_before = self.failures
                with self.busy:
                    if flawed("drops-its-queue") and self.failures > failures_before:
                        threading.Event().wait()
                    stuck = flawed("keeps-a-dead-session") and self.failures
                    outcome = (1, "the session is busy") if stuck else self.prompt(*arguments)
            client.sendall(json.dumps(outcome).encode())


def call_daemon(request: list[str]) -> tuple[int, str]:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(SOCKET)
    connection.sendall(json.dumps(request).encode() + b"\n")
    status, text = json.loads(connection.makefile().read())
    return status, text


def main(verb: str, *arguments: str) -> None:
    if verb == "serve":
        Host(*arguments).serve()
    status, text = Host(*arguments[:2]).prompt(arguments[2]) if verb == "once" else call_daemon([verb, *arguments])
    stream = sys.stderr.buffer if status else sys.stdout.buffer
    stream.write(text.encode(errors="replace") + b"\n")
    stream.flush()
    os._exit(status)


main(*sys.argv[1:])
