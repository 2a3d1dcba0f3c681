"""For a provider with no generated cases: runs its checks on the fake and on it, and compares what the two send.

A fake may leave things out, but not make them up. So each kind of message that it sends, and each
field of it, must be one that the real provider sends, with the same JSON type. And where both send
two kinds of message in a check, the real provider must have them in the fake's order in some check.
"""

import json
import re
from collections.abc import Iterator
from itertools import combinations

from targets import Json, Target, sessim

Shape = set[tuple[str, str]]
"""The path and type of each value in a message."""
TAGS = ("type", "subtype", "sessionUpdate", "role")


def is_id(word: str) -> bool:
    return len(word) > 12 and any(character.isdigit() for character in word) or word[:4] in ("ses_", "msg_", "per_")


def shape(value: Json, path: str = "") -> Shape:
    """A map with a tag has its own paths, since its other fields depend on the tag."""
    if isinstance(value, dict):
        path += "".join(f"<{value[tag]}>" for tag in TAGS if isinstance(value.get(tag), str))
        inner = (shape(item, f"{path}.{'*' if is_id(key) else key}") for key, item in value.items())
        return {(path, "object")}.union(*inner)
    if isinstance(value, list):
        return {(path, "array")}.union(*(shape(item, f"{path}[]") for item in value))
    kind = "boolean" if isinstance(value, bool) else "string" if isinstance(value, str) else "number"
    return set() if value is None else {(path, kind)}


def kind_of(message: Json, methods: dict[str, str]) -> str:
    """What a message is. A response goes by its request."""
    if isinstance(message.get("response"), str):
        line = "/".join("*" if is_id(part) else part for part in message["response"].split("?")[0].split("/"))
        return f"{line} {message['status']}"
    response = message.get("response") or {}
    request = methods.get(json.dumps(response.get("request_id", message.get("id"))), "")
    if "method" not in message and "type" not in message:
        return f"{request} {'error' if 'error' in message else 'result'}"
    params = message.get("params") or message.get("properties") or message.get("request") or response
    parts = (message, params, *(params.get(key) for key in ("update", "item", "part", "info", "status")))
    tags = (part[tag] for part in parts if isinstance(part, dict) for tag in ("method", *TAGS) if tag in part)
    return " ".join([*tags, *([request] if str(message.get("type")).endswith("esponse") else [])])


def messages(result: Json) -> Iterator[tuple[str, Json]]:
    """What the provider sent, without late words about the sessions of checks that shared its launch."""
    methods: dict[str, str] = {}
    exchange = result.get("exchange", [])
    asked = "".join(line["text"] for line in exchange if line["from"] == "host" or '"result":' in line["text"])
    for line in exchange:
        about = re.search(r'"(?:threadId|sessionI[dD])":"([^"]+)"', line["text"])
        if about and about[1] not in asked:
            continue
        try:
            message = json.loads(line["text"])
        except ValueError:
            continue
        if isinstance(message, dict) and line["from"] == "provider":
            yield kind_of(message, methods), message
        elif isinstance(message, dict) and line["from"] == "host":
            request = message["request"] if isinstance(message.get("request"), dict) else message
            if method := request.get("method") or request.get("subtype"):
                methods[json.dumps(message.get("request_id", message.get("id")))] = str(method)


def orders(result: Json) -> set[tuple[str, str]]:
    """Each two kinds of message, by which came first. An HTTP response races with the event stream."""
    kinds = (kind for kind, message in messages(result) if not isinstance(message.get("response"), str))
    return set(combinations(dict.fromkeys(kinds), 2))


def differences(fake: Json, real: Json) -> Iterator[str]:
    pairs = [pair for pair in zip(fake["results"], real["results"], strict=True) if pair[1]["verdict"] == "pass"]
    if len(pairs) < 10:
        yield f"only {len(pairs)} checks passed on the real provider"
    known: dict[str, Shape] = {}
    for kind, message in (each for result in real["results"] for each in messages(result)):
        known.setdefault(kind, set()).update(shape(message))
    seen = {pair for result in real["results"] for pair in orders(result)}
    for ours, theirs in pairs:
        for kind, message in messages(ours):
            if kind not in known:
                yield f"`{kind}` is only the fake's"
            else:
                extra = shape(message) - known[kind]
                outermost = (
                    each
                    for each in extra
                    if not any(each[0].startswith((f"{other}.", f"{other}[")) for other, _ in extra)
                )
                yield from (f"`{kind}` has the {type_} `{path}` only in the fake" for path, type_ in outermost)
        for first, second in orders(ours) - seen:
            if (second, first) in orders(theirs):
                yield f"`{first}` comes before `{second}` only in the fake"


def compare(provider: Target, real: Json, binary: str) -> list[str]:
    flags = ["check", provider.protocol, "--exchanges", "--timeout", "15s"]
    fake = sessim(binary, *flags, "--", binary, "fake", provider.protocol)
    return sorted(set(differences(fake, real)))
