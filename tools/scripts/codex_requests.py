#!/usr/bin/env python3
"""Rewrites the table by which the fake Codex refuses bad requests, from the Codex that is installed in DIR.

The table holds the name of every request and feature, and the types of the parameters of each request that the
fake serves. Run it without a network: it starts Codex.

usage: tools/scripts/codex_requests.py DIR
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = Any
FAKE = Path(__file__).parents[2] / "fake-providers/src/codex"
SCALARS = {"string": "text", "boolean": "boolean", "number": "number", "null": "unit"}
CORRECTIONS: dict[str, Json] = {
    "AskForApproval": {
        "choice": {
            "untrusted": None,
            "on-request": None,
            "granular": {"experimental": ["askForApproval.granular", {"named": "Granular"}]},
            "never": None,
        }
    },
    "Granular": {
        "record": {
            "fields": {"sandbox_approval": "boolean", "rules": "boolean", "mcp_elicitations": "boolean"},
            "required": ["sandbox_approval", "rules", "mcp_elicitations"],
        }
    },
    "DynamicToolSpec": {
        "record": {
            "fields": {"name": "text", "description": "text"},
            "required": ["name", "description"],
        }
    },
    "ResponseItem": "any",
}
"""Where Codex reads something other than what its schema says, or the fake need not look."""


class Table:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.stable, self.whole = (json.loads((folder / it / "ClientRequest.json").read_text()) for it in ("s", "x"))
        self.types: dict[str, Json] = {}

    def declared(self, name: str) -> str:
        """Only the TypeScript has fields in the order in which Codex misses them."""
        text = "".join(path.read_text() for path in (self._folder / "ts").rglob(f"{name}.ts"))
        return re.sub(r"/\*\*.*?\*/", "", text.partition("export type")[2], flags=re.DOTALL)

    def named(self, name: str) -> Json:
        if name not in self.types:
            self.types[name] = "any"
            self.types[name] = CORRECTIONS.get(name) or self.shape(self.whole["definitions"][name], name)
        return {"named": name}

    def record(self, schema: Json, name: str) -> Json:
        text, fields = (
            self.declared(name),
            {key: it for key, it in schema.get("properties", {}).items() if key != "type"},
        )
        required = [key for key in schema.get("required", []) if key in fields]
        record = {
            "fields": {key: self.shape(field, name) for key, field in fields.items()},
            "required": sorted(required, key=lambda key: text.find(f" {key}:")),
        }
        stable = self.stable["definitions"].get(name, {}).get("properties", fields)
        experimental = sorted((key for key in fields if key not in stable), key=lambda key: text.find(f" {key}?"))
        return {"record": record | ({"experimental": experimental} if experimental else {})}

    def union(self, options: list[Json], name: str) -> Json:
        if all("enum" in it for it in options):
            return {"choice": dict.fromkeys(word for it in options for word in it["enum"])}
        if all("enum" in it.get("properties", {}).get("type", {}) for it in options):
            return {"tagged": {it["properties"]["type"]["enum"][0]: self.record(it, name) for it in options}}
        return {"either": [self.shape(it, name) for it in options]}

    def shape(self, schema: Json, name: str) -> Json:
        if schema is True:
            return "any"
        kind, options = schema.get("type"), schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf")
        if "$ref" in schema:
            return self.named(schema["$ref"].rpartition("/")[2])
        if isinstance(kind, list):
            return {"optional": self.shape(schema | {"type": kind[0]}, name)}
        if options and "properties" not in schema:
            others = [it for it in options if it != {"type": "null"}]
            is_plain = len(others) == 1 and "properties" not in others[0]
            shape = self.shape(others[0], name) if is_plain else self.union(others, name)
            return shape if others == options else {"optional": shape}
        if "enum" in schema:
            return {"choice": dict.fromkeys(schema["enum"])}
        if kind == "array":
            return {"list": self.shape(schema.get("items", True), name)}
        if kind == "integer":
            return {"uint32": "u32", "uint": "usize", "uint64": "u64"}.get(schema.get("format"), "i64")
        if kind == "object":
            is_map = schema.get("additionalProperties") and "properties" not in schema
            return {"map": self.shape(schema["additionalProperties"], name)} if is_map else self.record(schema, name)
        return SCALARS.get(kind, "any")

    def requests(self) -> dict[str, Json]:
        source = "".join(path.read_text() for path in FAKE.rglob("*.rs"))
        stable, whole = (
            {it["properties"]["method"]["enum"][0]: it for it in s["oneOf"]} for s in (self.stable, self.whole)
        )
        requests: dict[str, Json] = {}
        for method in re.findall(r'"method": "([^"]+)"', self.declared("ClientRequest")):
            requests[method] = {"experimental": True} if method in whole and method not in stable else {}
            if f'"{method}"' in source and method in whole:
                requests[method]["params"] = self.shape(whole[method]["properties"]["params"], method)
        self.types["Granular"] = CORRECTIONS["Granular"]
        logins = self.types["LoginAccountParams"]["tagged"]
        for kind in ("chatgptAuthTokens", "amazonBedrock", "amazonBedrockAccessKeys"):
            logins[kind] = {"experimental": [f"account/login/start.{kind}", logins[kind]]}
        return requests


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve() / "codex/node_modules/.bin/codex"
    with tempfile.TemporaryDirectory() as home:

        def codex(line: str) -> str:
            env = {"HOME": home, "PATH": os.environ["PATH"]}
            return subprocess.check_output([program, *line.split()], env=env, cwd=home, text=True)

        codex("app-server generate-json-schema --out s")
        codex("app-server generate-json-schema --experimental --out x")
        codex("app-server generate-ts --experimental --out ts")
        table = Table(Path(home))
        sections = {"requests": table.requests(), "types": dict(sorted(table.types.items()))}
        features = sorted(line.split()[0] for line in codex("features list").splitlines())

    def rows(entries: dict[str, Json]) -> str:
        return ",\n".join(f"{json.dumps(name)}:{json.dumps(it, separators=(',', ':'))}" for name, it in entries.items())

    text = ",\n".join(f'"{name}":{{\n{rows(entries)}\n}}' for name, entries in sections.items())
    (FAKE / "app_server/requests.json").write_text(f"{{{text}}}\n")
    (FAKE / "features.txt").write_text("".join(f"{name}\n" for name in features))


if __name__ == "__main__":
    main()
