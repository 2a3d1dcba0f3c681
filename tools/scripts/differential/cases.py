"""What a provider's module supplies."""

import importlib
import importlib.util
import random
import re
from typing import Protocol, cast

from targets import Json

from .compare import Message
from .side import Entry, Side


class Draw:
    """Random choices by topic. Each has its own stream, so a new choice leaves the others, and the cache, alone."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._streams: dict[str, random.Random] = {}

    def __call__(self, topic: str) -> random.Random:
        return self._streams.setdefault(topic, random.Random(f"{self.seed}/{topic}"))

    def chance(self, topic: str, probability: float) -> bool:
        return self(topic).random() < probability


class Provider(Protocol):
    STAND_IN: str
    """The name of its stand-in, as `sessim fake install` writes it."""
    REVISION: int
    """Part of a cached transcript's key. Raise it when `play` does something else with the same case."""
    IDS: re.Pattern[str]
    """Matches an id within a text. Two ids agree if they are paired the same way throughout a case."""

    def generate(self, draw: Draw) -> Json:
        """A case: a map whose `script` is for the model, and whose `stand-in` has any more keys for the fake's script.

        With `served: true`, the fake too asks the model server.
        """

    def play(self, case: Json, side: Side) -> None:
        """Acts as the host, in the same way on both sides."""

    def view(self, case: Json, entries: list[Entry]) -> list[Message]:
        """Names the kind of each entry, and masks what varies from run to run, such as times."""


def provider_named(name: str) -> Provider | None:
    module = f"{__package__}.{name.replace('-', '_')}"
    return cast(Provider, importlib.import_module(module)) if importlib.util.find_spec(module) else None
