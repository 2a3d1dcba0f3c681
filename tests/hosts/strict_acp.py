"""An ACP host that relies on all that ACP promises, and follows none of its advice. usage: PROVIDER PROMPT"""

import json
import os
import subprocess
import sys
from typing import Any

pipe = subprocess.PIPE
agent = subprocess.Popen(sys.argv[1], stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8")


def call(method: str, **params: object) -> Any:
    print(
        json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=agent.stdin, flush=True
    )
    for message in map(json.loads, agent.stdout or []):
        if message.get("id") == method:
            return message["result"]
        if message["method"] != "session/update":
            sys.exit("The agent sent a notification that this host does not know.")
        if message["params"]["update"]["sessionUpdate"] == "agent_message_chunk":
            print(message["params"]["update"]["content"]["text"], end="")


call("initialize", protocolVersion=1)
session = call("session/new", cwd=os.getcwd(), mcpServers=[])["sessionId"]
call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": sys.argv[2]}])
# This decodes stderr, which ACP says is UTF-8.
agent.communicate()
