#!/usr/bin/env python3
"""Stops a turn of an ACP agent whose model never answers. ACP requires the turn to end as `cancelled`.

usage: offline stopped_turn.py cancel|close COMMAND...

`cancel` sends session/cancel right behind the prompt. `close` sends session/close once the model has been asked.
It has the settings of Vibe and of OpenCode. The exit status is 0 if the turn ended in any other way, or not at all.
"""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

how, command, home = sys.argv[1], sys.argv[2:], Path.home()

# The model takes connections, and says nothing.
model = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{model.getsockname()[1]}/v1"

(home / ".vibe").mkdir()
(home / ".vibe/config.toml").write_text(f"""active_model = "m"
providers = [{{ name = "stub", api_base = "{url}", api_key_env_var = "MISTRAL_API_KEY" }}]
models = [{{ name = "m", alias = "m", provider = "stub" }}]
""")
stub = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"m": {}}}
os.environ["OPENCODE_CONFIG_CONTENT"] = json.dumps({"model": "stub/m", "provider": {"stub": stub}})
os.environ.update(MISTRAL_API_KEY="made-up", OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_DEFAULT_PLUGINS="1")

agent = subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
responses: queue.Queue[Any] = queue.Queue()


def listen() -> None:
    for message in map(json.loads, agent.stdout or []):
        if "method" not in message and message["id"] != "close":
            responses.put(message)


def send(*messages: dict[str, Any]) -> None:
    print(*(json.dumps({"jsonrpc": "2.0", **each}) for each in messages), sep="\n", file=agent.stdin, flush=True)


threading.Thread(target=listen, daemon=True).start()
send({"id": 1, "method": "initialize", "params": {"protocolVersion": 1}})
responses.get(timeout=120)
send({"id": 2, "method": "session/new", "params": {"cwd": str(home), "mcpServers": []}})
session = {"sessionId": responses.get(timeout=120)["result"]["sessionId"]}
prompt = {"id": 3, "method": "session/prompt", "params": {**session, "prompt": [{"type": "text", "text": "Hello"}]}}
if how == "cancel":
    send(prompt, {"method": "session/cancel", "params": session})
else:
    send(prompt)
    model.settimeout(120)
    request = model.accept()
    send({"id": "close", "method": "session/close", "params": session})
try:
    response = responses.get(timeout=30)
except queue.Empty:
    response = {"error": "no response within 30 s"}
agent.kill()
print("The prompt got:", response)
sys.exit(response.get("result", {}).get("stopReason") == "cancelled")
