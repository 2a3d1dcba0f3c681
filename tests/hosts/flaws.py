"""The switch that breaks the reference host in one named way. Each host check names its flaw."""

import os

_FLAW = os.environ.get("HOST_FLAW")


def flawed(name: str) -> bool:
    return name == _FLAW


class Failed(Exception):
    """The turn failed, for the reason given."""
