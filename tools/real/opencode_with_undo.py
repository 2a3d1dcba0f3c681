#!/usr/bin/env python3
"""Runs `OPENCODE serve` for opencode.yaml, beside a second client that undoes the last turn when asked.

That is what `/undo` does in a terminal attached to the server. The file `undo` holds the session and the message to go
back to, and `undone` gets the server's answer.
"""

import base64
import json
import os
import sys
import time
import urllib.request
from pathlib import Path

PORT = "4096"


def undo_when_asked() -> None:
    asked = Path("undo")
    while not asked.exists():
        time.sleep(0.1)
    session, message = asked.read_text().split()
    asked.unlink()
    login = base64.b64encode(f"opencode:{os.environ['OPENCODE_SERVER_PASSWORD']}".encode()).decode()
    request = urllib.request.Request(
        f"http://127.0.0.1:{PORT}/session/{session}/revert",
        json.dumps({"messageID": message}).encode(),
        {"authorization": f"Basic {login}", "content-type": "application/json"},
    )
    Path("undone").write_bytes(urllib.request.urlopen(request).read())


if os.fork() == 0:
    os.close(1)
    undo_when_asked()
else:
    # The proxy's last argument is the port 0.
    os.execv(sys.argv[1], [*sys.argv[1:-1], PORT])
