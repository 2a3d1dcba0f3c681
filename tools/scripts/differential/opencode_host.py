"""A host of OpenCode 1's server, which plays the steps of a case."""

import base64
import http.client
import json
import socket
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import quote

from targets import Json

from .side import PATIENCE_SECONDS, Lines, Side, Silence, parsed

PASSWORD = "made-up"
HEADERS_KEPT = ("content-type", "www-authenticate")
AFTERMATH_SECONDS = 1.0
"""How long to wait for the work that the server does beside a run."""


class Host:
    def __init__(self, side: Side, port: int) -> None:
        self._side, self._port = side, port
        self._names = {"workspace": str(side.workspace), "last": "msg_none"}
        self._has_approved = False
        connection = self._send("GET", "/event")
        self._socket, stream = connection.sock, connection.getresponse()
        self._events = Lines(side, "events", data_in(stream))
        self._events.take()

    def _send(self, method: str, path: str, body: Json = None, password: str = PASSWORD) -> http.client.HTTPConnection:
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        for name, value in self._names.items():
            path, text = path.replace(f"{{{name}}}", value), text and text.replace(f"{{{name}}}", value)
        headers = {"content-type": "application/json"}
        if password:
            headers["authorization"] = "Basic " + base64.b64encode(f"opencode:{password}".encode()).decode()
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE_SECONDS)
        directory = quote(str(self._side.workspace), safe="")
        connection.request(method, f"{path}{'&' if '?' in path else '?'}directory={directory}", text, headers)
        return connection

    def _fetch(self, method: str, path: str, *rest: Json) -> Json:
        try:
            response = self._send(method, path, *rest).getresponse()
            body = parsed(response.read().decode())
        except TimeoutError:
            raise Silence(f"no answer to {method} {path}") from None
        headers = {name: response.getheader(name) for name in HEADERS_KEPT}
        answer = {"call": f"{method} {path.split('?')[0]}", "status": response.status, "body": body, **headers}
        return answer | {"cursor": response.getheader("x-next-cursor")}

    def request(self, method: str, path: str, *rest: Json) -> Json:
        """Also reads the next page, if there is one."""
        answer = self._side.record("http", self._fetch(method, path, *rest))
        if answer["cursor"]:
            self._side.record("http", self._fetch(method, f"{path}&before={answer['cursor']}"))
        return answer["body"]

    def play(self, case: Json) -> None:
        self._names["session"] = self.request("POST", "/session", case["session"])["id"]
        for at, step in enumerate(case["steps"]):
            self._names["turn"] = str(at)
            if "request" in step:
                self.request(*step["request"])
            else:
                self._turn(step)
            self._catch_up()
        self.request("GET", "/session/{session}/message")
        self._clean_up()

    def _clean_up(self) -> None:
        """Leaves the folder's instance as it was, since the real side's next case may use it."""
        for kind, body in (("permission", {"reply": "once"}), ("question", {"answers": []})):
            for asked in self.request("GET", f"/{kind}"):
                self.request("POST", f"/{kind}/{asked['id']}/reply", body)
        for session in sorted(self.request("GET", "/session?roots=true"), key=lambda each: each["time"]["created"]):
            self.request("DELETE", f"/session/{session['id']}")
        self._catch_up()
        if self._has_approved:
            self.request("POST", "/instance/dispose")
        self._socket.shutdown(socket.SHUT_RDWR)

    def _catch_up(self) -> None:
        """Takes the events so far, by causing one more."""
        self._fetch("POST", "/session/ses_fence/abort")
        self._events.until(lambda event: event["type"] == "session.idle" and "ses_fence" in str(event))

    def _turn(self, step: Json) -> None:
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(self._fetch, "POST", f"/session/{{session}}/{step['path']}", step["prompt"])
            if step.get("is_refused"):
                for _ in range(2 if step["path"] == "prompt_async" else 1):
                    self._events.until(lambda event: event["type"] == "session.error")
            else:
                self._follow(dict(step), answer)
            self._side.record("prompts", answer.result())

    def _follow(self, step: Json, answer: "Future[Json]") -> None:
        """Reacts to a run until it is over. Requests are answered once every open call has made one."""
        calls: dict[str, Json] = {}
        requests: dict[str, Json] = {}
        replies, is_unfinished, has_aftermath = iter(step["replies"] * 9), False, False
        while True:
            event = self._events.take()
            kind, subject = event["type"], event["properties"]
            info, part = subject.get("info", {}), subject.get("part", {})
            is_ours = subject.get("sessionID") == self._names["session"]
            if kind == "session.idle" and is_ours and not is_unfinished:
                break
            if info.get("role") == "assistant" and is_ours:
                self._names["last"], is_unfinished = info["id"], "completed" not in info["time"]
            has_aftermath = part.get("type") == "step-finish" or (has_aftermath and "diffs" not in str(info))
            if part.get("type") == "tool":
                calls[part["callID"]] = part
            elif kind.endswith(".asked"):
                requests[subject["tool"]["callID"]] = subject
            elif kind == "permission.replied":
                requests = {call: asked for call, asked in requests.items() if asked["id"] != subject["requestID"]}
            moment = "delta" if kind == "message.part.delta" else subject.get("status", {}).get("type")
            if requests and len(calls) >= step.get("calls", 1) and are_waiting(calls, requests):
                moment = "request"
            if moment and moment in ("request", step.get("abort")):
                if step.pop("queues", False):
                    self.request(
                        "POST", "/session/{session}/prompt_async", {"parts": [{"type": "text", "text": "queued"}]}
                    )
                    self._events.until(lambda event: "queued" in str(event))
                if moment == step.get("abort"):
                    self.request("DELETE", "/session/{session}/message/{last}")
                    self.request("POST", "/session/{session}/abort")
                    step["abort"], requests = None, {}
                else:
                    self._reply(requests.pop(min(requests)), next(replies))
        answer.result()
        if has_aftermath:
            with suppress(Silence):
                self._events.until(lambda event: "diffs" in str(event), AFTERMATH_SECONDS)

    def _reply(self, asked: Json, reply: str) -> None:
        if "questions" not in asked:
            self._has_approved |= reply == "always"
            body = {"reply": "reject", "message": "Not now"} if reply == "feedback" else {"reply": reply}
            self.request("POST", f"/permission/{asked['id']}/reply", body)
        elif reply == "reject":
            self.request("POST", f"/question/{asked['id']}/reject")
        else:
            self.request(
                "POST", f"/question/{asked['id']}/reply", {"answers": [[] if reply == "feedback" else ["Yes"]]}
            )


def data_in(stream: Iterable[bytes]) -> Iterator[bytes]:
    with suppress(http.client.IncompleteRead):
        yield from (line[5:] for line in stream if line.startswith(b"data:"))


def are_waiting(calls: dict[str, Json], requests: dict[str, Json]) -> bool:
    """Whether every call is over or has asked something, itself or through its subagent."""
    return all(call in calls and calls[call]["state"]["status"] == "running" for call in requests) and all(
        call in requests or part["tool"] == "task" or "end" in part["state"].get("time", {})
        for call, part in calls.items()
    )
