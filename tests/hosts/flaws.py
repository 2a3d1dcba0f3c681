"""The switch that breaks the reference host in one named way. Each host check names its flaw."""

import os

_FLAW = os.environ.get("HOST_FLAW")

# These would often break the plain exchange too, and then no other check would run.
# So they wait for the second run, which a file tells from the first.
if _FLAW in ("takes-one-message-a-read", "lets-the-exit-overtake") and not os.path.exists(os.environ["HOST_HAS_RUN"]):
    os.mkdir(os.environ["HOST_HAS_RUN"])
    _FLAW = None


def flawed(name: str) -> bool:
    return name == _FLAW


class Failed(Exception):
    """The turn failed, for the reason given."""
