"""A host of `codex app-server` that takes the steps of a case."""

import json
import re
import signal
from collections.abc import Callable

from targets import Json

from .side import Side, Silence

PAUSE = "configRequirements/read"
"""Follows each step, so that what Codex sends after a reply comes before the next step."""
STARTERS = {"thread/compact/start", "review/start"}


def filled(value: Json, known: dict[str, str]) -> Json:
    text = re.sub(r"\$(\w+)", lambda name: json.dumps(known.get(name[1], "unknown"))[1:-1], json.dumps(value))
    return json.loads(text)


class Host:
    def __init__(self, side: Side, case: Json) -> None:
        self._side, self._case, self._count = side, case, 0
        self._known = {"workspace": str(side.workspace)}
        self._unread: list[Json] = []
        self._start(case["early"])

    def _start(self, early: list[Json]) -> None:
        self._codex = self._side.launch("app-server")
        for step in early:
            self._call(*step["request"])
        capabilities = {"experimentalApi": self._case["experimental"]}
        self._call("initialize", {"clientInfo": {"name": "host", "version": "1"}, "capabilities": capabilities})
        self._codex.send({"method": "initialized"})

    def play(self) -> None:
        for step in self._case["steps"]:
            self._unread.clear()
            if "restart" in step:
                if step["restart"] == "TERM":
                    self._codex.signal(signal.SIGTERM)
                self._codex.finish()
                self._start([])
            elif "prompt" in step:
                self._turn(step)
            elif (result := self._call(*step["request"])) is not None and step["request"][0] in STARTERS:
                self._await(self._is_the_end)
            elif step["request"][0] == "account/login/start" and result == {"type": "apiKey"}:
                self._await(lambda message: message.get("method") == "account/updated")
            self._call(PAUSE, None)
        self._codex.finish()

    def _await(self, wanted: Callable[[Json], object]) -> Json:
        """The first such message that has not been used, also if it came before a reply."""
        while not (found := [message for message in self._unread if wanted(message)]):
            if (message := self._codex.stdout.take()) is None:
                raise Silence("Codex has exited")
            self._unread.append(message)
        self._unread.remove(found[0])
        return found[0]

    def _call(self, method: str, params: Json) -> Json:
        """Gives the result, or None for an error. The id names the method, for whoever reads the reply."""
        self._count += 1
        request = {"id": f"{method} {self._count}", "method": method}
        self._codex.send(request if params is None else request | {"params": filled(params, self._known)})
        result = self._await(lambda message: message.get("id") == request["id"]).get("result")
        if result and method in ("thread/start", "thread/fork"):
            self._known["thread"] = result["thread"]["id"]
        if result and method == "turn/start":
            self._known["turn"] = result["turn"]["id"]
        if result and result.get("nextCursor"):
            self._known["cursor"] = result["nextCursor"]
        if result and method == "thread/backgroundTerminals/list" and result["data"]:
            self._known["process"] = result["data"][0]["processId"]
        if result and result.get("terminated"):
            self._await(lambda message: message.get("method") == "item/completed")
        return result

    def _is_the_end(self, message: Json) -> bool:
        return (message.get("method"), message.get("params", {}).get("threadId")) == (
            "turn/completed",
            self._known["thread"],
        )

    def _turn(self, step: Json) -> None:
        parts = [{"type": "text", "text": step["prompt"]}, *step.get("parts", [])]
        if self._call("turn/start", {"threadId": "$thread", "input": parts, **step["params"]}) is None:
            return
        if "during" in step:
            self._await(lambda message: message.get("method") == "item/agentMessage/delta")
            for request in step["during"]:
                self._call(*request)
        asked = []
        while "id" in (message := self._await(lambda it: self._is_the_end(it) or isinstance(it.get("id"), int))):
            asked.append(message)
            if len(asked) == step.get("together", 1):
                while asked:
                    self._answer(asked.pop(), step["decision"])

    def _answer(self, request: Json, decision: str) -> None:
        results: dict[str, Json] = {
            "item/tool/requestUserInput": {"answers": {"question": {"answers": ["Red"]}}},
            "item/tool/call": {
                "success": decision == "accept",
                "contentItems": [{"type": "inputText", "text": "Blue"}],
            },
        }
        if decision == "interrupt":
            self._call("turn/interrupt", {"threadId": "$thread", "turnId": "$turn"})
        elif decision == "error":
            self._codex.send({"id": request["id"], "error": {"code": -32603, "message": "The host has failed"}})
        else:
            self._codex.send({"id": request["id"], "result": results.get(request["method"], {"decision": decision})})
