"""Finds where two transcripts differ: in the kinds of message, their order, and each field, in both directions."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from targets import Json

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
VARYING = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d[:-]\d\d[:-]\d\d(?:\.\d+)?Z?|(?<=127\.0\.0\.1:)\d+")
"""Times and ports within a text."""


class Message(NamedTuple):
    channel: str
    kind: str
    value: Json


class Difference(NamedTuple):
    summary: str
    """What exceptions are matched against: `KIND: only real`, `KIND: out of order`, `KIND .a[].b: differs`."""
    detail: str = ""


def type_of(value: Json) -> str:
    names = {dict: "map", list: "list", str: "text", bool: "boolean", int: "number", float: "number"}
    return names.get(type(value), "null")


def masked(value: Json, keys: Collection[str]) -> Json:
    """Leaves only the type of whatever is under one of the keys, at any depth."""
    if isinstance(value, dict):
        return {key: f"<{type_of(item)}>" if key in keys else masked(item, keys) for key, item in value.items()}
    return [masked(item, keys) for item in value] if isinstance(value, list) else value


def brief(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 300 else f"{text[:300]}..."


class Comparison:
    """Of one case. It remembers which id of the fake's stands for which of the real provider's."""

    def __init__(self, ids: re.Pattern[str]) -> None:
        self._ids = ids
        self._real_of: dict[str, str] = {}
        self._fake_of: dict[str, str] = {}

    def transcripts(self, fake: list[Message], real: list[Message]) -> Iterator[Difference]:
        for channel in dict.fromkeys(message.channel for message in [*real, *fake]):
            ours, theirs = ([each for each in side if each.channel == channel] for side in (fake, real))
            for summary, detail in self._channel(ours, theirs):
                yield Difference(summary, f"on {channel}: {detail}")

    def _channel(self, fake: list[Message], real: list[Message]) -> Iterator[Difference]:
        pairs = self._aligned(fake, real)
        for ours, theirs in pairs:
            yield from self._values(f"{fake[ours].kind} ", fake[ours].value, real[theirs].value)
        left = [
            [message for at, message in enumerate(side) if at not in {pair[which] for pair in pairs}]
            for which, side in enumerate((fake, real))
        ]
        moved = Counter(each.kind for each in left[0]) & Counter(each.kind for each in left[1])
        for kind in moved:
            orders = (", ".join(each.kind for each in side) for side in (fake, real))
            yield Difference(f"{kind}: out of order", "the fake has {}; the real one {}".format(*orders))
        for name, messages in zip(("fake", "real"), left, strict=True):
            unpaired = Counter(each.kind for each in messages) - moved
            for message in (each for each in messages if each.kind in unpaired):
                yield Difference(f"{message.kind}: only {name}", brief(message.value))

    def _aligned(self, fake: list[Message], real: list[Message]) -> list[tuple[int, int]]:
        """The longest run of pairs of one kind. Of several such runs, the one with the most equal pairs."""
        ours, theirs = ([self._plain(json.dumps(each.value, sort_keys=True)) for each in side] for side in (fake, real))
        best = [[0] * (len(real) + 1) for _ in range(len(fake) + 1)]

        def paired(i: int, j: int) -> int:
            return best[i + 1][j + 1] + 1000 + (ours[i] == theirs[j]) if fake[i].kind == real[j].kind else -1

        for i in reversed(range(len(fake))):
            for j in reversed(range(len(real))):
                best[i][j] = max(paired(i, j), best[i + 1][j], best[i][j + 1])
        pairs, i, j = [], 0, 0
        while i < len(fake) and j < len(real):
            if best[i][j] == paired(i, j):
                pairs.append((i, j))
                i, j = i + 1, j + 1
            else:
                i, j = (i + 1, j) if best[i][j] == best[i + 1][j] else (i, j + 1)
        return pairs

    def _plain(self, text: str) -> str:
        return VARYING.sub("<varies>", self._ids.sub("<id>", text))

    def _values(self, path: str, fake: Json, real: Json) -> Iterator[Difference]:
        def difference(how: str) -> Difference:
            return Difference(f"{path.rstrip()}: {how}", f"the fake has {brief(fake)}; the real one {brief(real)}")

        if type_of(fake) != type_of(real):
            yield difference("another type")
        elif isinstance(fake, dict):
            ours, theirs = ({self._plain(key): item for key, item in side.items()} for side in (fake, real))
            for key in {**theirs, **ours}:
                if key in ours and key in theirs:
                    yield from self._values(f"{path}.{key}", ours[key], theirs[key])
                else:
                    name, item = ("fake", ours[key]) if key in ours else ("real", theirs[key])
                    yield Difference(f"{path}.{key}: only {name}", brief(item))
        elif isinstance(fake, list):
            if len(fake) != len(real):
                yield difference("another length")
            for items in zip(fake, real, strict=False):
                yield from self._values(f"{path}[]", *items)
        elif self._plain(fake) != self._plain(real) if isinstance(fake, str) else fake != real:
            yield difference("differs")
        elif isinstance(fake, str) and not self._pair_ids(fake, real):
            yield difference("another id")

    def _pair_ids(self, fake: str, real: str) -> bool:
        ours, theirs = ([match[0] for match in self._ids.finditer(text)] for text in (fake, real))
        return all(
            self._real_of.setdefault(one, other) == other and self._fake_of.setdefault(other, one) == one
            for one, other in zip(ours, theirs, strict=False)
        )
