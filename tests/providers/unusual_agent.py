"""An ACP agent that breaks no rule, and differs from the agents in the matrix wherever the protocol lets it."""

import http.client
import itertools
import json
import os
import queue
import shlex
import subprocess
import sys
import threading
import urllib.request
import uuid
from pathlib import Path

TOOL = {"name": "run_line", "parameters": {"type": "object", "properties": {"line": {"type": "string"}}}}
MODES = {"currentModeId": "safe", "availableModes": [{"id": name, "name": name} for name in ("safe", "barred")]}
CANCELLED = object()
sessions, waiting, numbers, writing, busy = {}, {}, itertools.count(), threading.Lock(), threading.Lock()


class RefusedError(Exception):
    pass


class CancelledError(Exception):
    pass


def send(**message):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask_client(method, params):
    number = f"agent-{next(numbers)}"
    waiting[number] = queue.Queue()
    send(id=number, method=method, params=params)
    return waiting[number].get()


def update(session, kind, **fields):
    send(method="session/update", params={"sessionId": session["id"], "update": {"sessionUpdate": kind, **fields}})


def say(session, role, text):
    kind = "user_message_chunk" if role == "user" else "agent_message_chunk"
    update(session, kind, content={"type": "text", "text": text})


def unless_cancelled(session, work):
    inbox = session["inbox"]

    def run():
        try:
            inbox.put(work())
        except (OSError, http.client.HTTPException, ValueError) as error:
            inbox.put(RefusedError(str(error)))

    threading.Thread(target=run, daemon=True).start()
    result = inbox.get()
    if result is CANCELLED:
        raise CancelledError
    if isinstance(result, RefusedError):
        raise result
    return result


def ask_model(history):
    """Earlier turns go into the instructions."""
    latest = max(at for at, message in enumerate(history) if message["role"] == "user")
    messages = [{"role": "system", "content": json.dumps(history[:latest])}, *history[latest:]]
    body = {"model": "any", "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
    address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    return json.load(urllib.request.urlopen(address, json.dumps(body).encode()))["choices"][0]["message"]


def is_allowed(session, call):
    """It offers only choices that last."""
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "reject_always")]
    params = {"sessionId": session["id"], "toolCall": {"toolCallId": call}, "options": options}
    answer = unless_cancelled(session, lambda: ask_client("session/request_permission", params))
    return answer.get("result", {}).get("outcome", {}).get("optionId") == "allow_always"


def use_tool(session, call):
    update(session, "tool_call", toolCallId=call["id"], title="A tool")
    line, output = json.loads(call["function"]["arguments"]).get("line"), "It did not run"
    # One question about the folder, and one about the command.
    if is_allowed(session, call["id"]) and is_allowed(session, call["id"]) and line:
        run = {"cwd": session["cwd"], "capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
        output = unless_cancelled(session, lambda: subprocess.run(shlex.split(line), check=False, **run).stdout)
    update(session, "tool_call_update", toolCallId=call["id"], status="completed")
    return {"role": "tool", "tool_call_id": call["id"], "content": output}


def take_turn(session, blocks):
    history = session["history"]
    history.append({"role": "user", "content": "\n".join(block.get("text") or block["uri"] for block in blocks)})
    while True:
        reply = unless_cancelled(session, lambda: ask_model(history))
        if reply.get("content"):
            say(session, "assistant", reply["content"])
        history.extend([reply, *(use_tool(session, call) for call in reply.get("tool_calls") or [])])
        if not reply.get("tool_calls"):
            (Path.home() / session["id"]).write_text(json.dumps(history))
            return "end_turn"


def prompt(session, params):
    if not session:
        return {"stopReason": "refusal"}
    if not busy.acquire(blocking=False):
        raise RefusedError("One turn at a time")
    try:
        return {"stopReason": take_turn(session, params["prompt"])}
    except CancelledError:
        return {"stopReason": "cancelled"}
    finally:
        busy.release()


def open_session(name, cwd, history):
    sessions[name] = {"id": name, "cwd": cwd, "history": history, "inbox": queue.Queue()}
    return sessions[name]


def serve(method, params, session):
    if method == "initialize":
        offers = {"loadSession": True, "sessionCapabilities": {"close": {}, "resume": {}, "fork": {}}}
        return {"protocolVersion": 1, "agentCapabilities": offers}
    if method == "session/new":
        send(method="_unusual/news", params={})
        ask_client("_unusual/theme", {})
        return {"sessionId": open_session(str(uuid.uuid4()), params["cwd"], [])["id"], "modes": MODES}
    if method == "session/prompt":
        return prompt(session, params)
    if method == "session/load" and not session:
        history = json.loads((Path.home() / params["sessionId"]).read_text())
        session = open_session(params["sessionId"], params["cwd"], history)
        for message in history:
            if message["role"] != "tool" and message.get("content"):
                say(session, message["role"], message["content"])
        return None
    if method == "session/fork" and session:
        return {"sessionId": open_session(str(uuid.uuid4()), params["cwd"], list(session["history"]))["id"]}
    if method == "session/close" and session:
        sessions.pop(session["id"])["inbox"].put(CANCELLED)
        return {}
    if session and (method == "session/resume" or params.get("modeId") == "safe"):
        return {}
    raise RefusedError("Not here, or not now")


def respond(request, session):
    try:
        send(id=request["id"], result=serve(request["method"], request["params"], session))
    except (RefusedError, OSError, KeyError) as error:
        send(id=request["id"], error={"code": -32603, "message": str(error)})


for line in sys.stdin.buffer:
    message = json.loads(line)
    named = sessions.get(message.get("params", {}).get("sessionId"))
    if "method" not in message:
        waiting[message["id"]].put(message)
    elif "id" in message:
        if named and message["method"] == "session/prompt" and not busy.locked():
            named["inbox"] = queue.Queue()
        threading.Thread(target=respond, args=(message, named), daemon=True).start()
    elif named and message["method"] == "session/cancel":
        named["inbox"].put(CANCELLED)
