#!/usr/bin/env python3
"""Sends OpenCode, or a fork of it, a prompt with no parts, and holds the 400 against the server's own /doc.

usage: offline error_body.py COMMAND...

No model is asked. The exit status is 0 if the body lacks a required field of every body that the document allows.
"""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

os.environ.update(OPENCODE_DISABLE_MODELS_FETCH="1", KILO_DISABLE_MODELS_FETCH="1")
server = subprocess.Popen(sys.argv[1:], cwd=Path.home(), stdout=subprocess.PIPE, text=True)
url = next(line.split()[-1] for line in server.stdout or [] if "listening on" in line)


def fetch(path: str, body: bytes | None = None) -> tuple[int, Any]:
    try:
        response = urllib.request.urlopen(
            urllib.request.Request(url + path, body, {"content-type": "application/json"})
        )
    except urllib.error.HTTPError as refusal:
        response = refusal
    return response.status, json.load(response)


session = fetch("/session", b"{}")[1]["id"]
status, body = fetch(f"/session/{session}/prompt_async", b"{}")
document = fetch("/doc")[1]
server.kill()

responses = document["paths"]["/session/{sessionID}/prompt_async"]["post"]["responses"]
schema = responses[str(status)]["content"]["application/json"]["schema"]
names = [each["$ref"].split("/")[-1] for each in schema.get("anyOf", [schema])]
missing = {name: set(document["components"]["schemas"][name]["required"]) - set(body) for name in names}
print(f"The server answered {status} with {body}\nThe document allows these bodies, of which that lacks: {missing}")
sys.exit(not all(missing.values()))
