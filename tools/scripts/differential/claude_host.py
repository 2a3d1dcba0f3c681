"""The host in Claude Code's cases. It takes the steps of a case, and answers requests as the Agent SDKs would."""

import json
import time

from targets import Json

from .side import Process, Side

MCP_RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1.0.0"},
    },
    "tools/list": {"tools": [{"name": "find", "description": "Finds a note", "inputSchema": {"type": "object"}}]},
}


def fits(pattern: Json, value: Json) -> bool:
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(fits(item, value.get(key)) for key, item in pattern.items())
    return bool(pattern == value)


class Host:
    """`answers` has the responses to each kind of request, to be given in turn. None leaves one unanswered."""

    def __init__(self, side: Side, answers: dict[str, list[Json]]) -> None:
        self._side, self._answers = side, {kind: list(responses) for kind, responses in answers.items()}
        self._launches: list[Process] = []
        self._session = ""

    def take(self, step: Json) -> None:
        """A step acts on the latest launch, or on the one that `to` counts back to. `$session` is the first id seen."""
        step = json.loads(json.dumps(step).replace("$session", self._session))
        if "launch" in step:
            self._launches.append(self._side.launch(*step["launch"]))
        launch = self._launches[step.get("to", -1)]
        if "send" in step:
            launch.send(step["send"])
        if "until" in step:
            launch.stdout.until(lambda message: self._hear(launch, message) or fits(step["until"], message))
        time.sleep(step.get("pause", 0))
        if "signal" in step:
            launch.signal(step["signal"])
        if "finish" in step:
            launch.close_input()
            launch.stdout.until(lambda message: self._hear(launch, message))
            launch.finish()

    def _hear(self, launch: Process, message: Json) -> bool:
        if isinstance(message, dict):
            self._session = self._session or message.get("session_id", "")
        if fits({"type": "control_request"}, message) and (response := self._answer(message["request"])):
            launch.send({"type": "control_response", "response": {"request_id": message["request_id"], **response}})
        return False

    def _answer(self, request: Json) -> Json:
        call = request.get("message", {})
        waiting = self._answers.get(request.get("callback_id") or call.get("method") or request["subtype"])
        answer = (waiting.pop(0) if len(waiting) > 1 else waiting[0]) if waiting else {}
        if answer is None or "error" in answer:
            return answer and {"subtype": "error", **answer}
        if request["subtype"] == "mcp_message":
            result = MCP_RESULTS.get(call["method"], answer)
            answer = {"mcp_response": {"jsonrpc": "2.0", "id": call.get("id", 0), "result": result}}
        return {"subtype": "success", "response": answer}
