"""The differences that a provider's file allows."""

import re
import sys
import tomllib
from pathlib import Path


class Exceptions:
    """Each has a `reason`, and `match`: summaries of differences, in which `*` stands for any text.

    It may also have `left_out`: the names of fields, separated by white space, that the fake need not have anywhere.
    """

    def __init__(self, name: str) -> None:
        self.file = Path(__file__).with_name(f"{name}.toml")
        listed = tomllib.loads(self.file.read_text()).get("exception", []) if self.file.exists() else []
        for each in listed:
            if (
                set(each) - {"left_out"} != {"reason", "match"}
                or not each["reason"]
                or not isinstance(each["match"], list)
            ):
                sys.exit(f"{self.file}: an exception has a `reason` and a list `match`, unlike {each}")
        self._patterns = {
            text: re.compile(".*".join(map(re.escape, text.split("*"))), re.DOTALL)
            for each in listed
            for text in [*each["match"], *(f"*.{name}: only real" for name in each.get("left_out", "").split())]
        }
        self.unused = list(self._patterns)

    def allow(self, summary: str) -> bool:
        matching = [text for text, pattern in self._patterns.items() if pattern.fullmatch(summary)]
        self.unused = [text for text in self.unused if text not in matching]
        return bool(matching)
