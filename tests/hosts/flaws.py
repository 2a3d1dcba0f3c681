"""The switch that breaks the reference host in one named way. Each host check names its flaw.

HOST_FLAWS holds words such as `FIELD-6=misses-the-death`, and HOST_CHECK says which one applies.
HOST_FLAW names one for every check.
"""

import os

_FLAWS = dict(word.split("=") for word in os.environ.get("HOST_FLAWS", "").split())
_FLAW = _FLAWS.get(os.environ.get("HOST_CHECK", ""), os.environ.get("HOST_FLAW"))


def flawed(name: str) -> bool:
    return name == _FLAW


class Failed(Exception):
    """The turn failed, for the reason given."""


class Lost(Failed):
    """The provider has no record of the thread that was to be resumed."""
