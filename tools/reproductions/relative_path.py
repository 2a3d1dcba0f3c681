#!/usr/bin/env python3
"""Has Gemini CLI write a file, then loads the session. ACP requires every path to be absolute.

usage: offline relative_path.py COMMAND...

The exit status is 0 if a diff had a relative path.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        has_result = b"functionResponse" in self.rfile.read(int(self.headers["content-length"]))
        call = {"functionCall": {"name": "write_file", "args": {"file_path": "notes.txt", "content": "text"}}}
        content = {"role": "model", "parts": [{"text": "Done"} if has_result else call]}
        reply = json.dumps({"candidates": [{"content": content, "finishReason": "STOP"}]})
        self.send_response(200)
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\n" if "alt=sse" in self.path else reply).encode())


model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=model.serve_forever, daemon=True).start()
os.environ["GOOGLE_GEMINI_BASE_URL"] = f"http://127.0.0.1:{model.server_port}"
os.environ.update(GEMINI_API_KEY="made-up", GEMINI_MODEL="gemini-2.5-pro", GEMINI_CLI_TRUST_WORKSPACE="true")
folder = Path.home() / "project"
folder.mkdir()
agent = subprocess.Popen(sys.argv[1:], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
paths: list[str] = []


def write(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), file=agent.stdin, flush=True)


def call(method: str, **params: object) -> Any:
    write(id=method, method=method, params=params)
    for message in map(json.loads, agent.stdout or []):
        if message.get("id") == method:
            return message["result"]
        if message["method"] == "session/request_permission":
            write(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": "proceed_once"}})
        elif message["params"].get("update", {}).get("toolCallId"):
            diffs = [item["path"] for item in message["params"]["update"].get("content", []) if item["type"] == "diff"]
            print(f"During {method}:", diffs)
            paths.extend(diffs)


call("initialize", protocolVersion=1)
call("authenticate", methodId="gemini-api-key")
session = call("session/new", cwd=str(folder), mcpServers=[])["sessionId"]
call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Write it"}])
call("session/load", sessionId=session, cwd=str(folder), mcpServers=[])
agent.kill()
sys.exit(all(path.startswith("/") for path in paths))
