#!/usr/bin/env python3
"""Rewrites schemas/*.json from the providers that tools/scripts/install-providers put in DIR.

Each file maps the name of a message to its published schema. Prose and unused definitions are
dropped. Run it without a network: it starts Codex and OpenCode.

usage: tools/scripts/schemas.py DIR
"""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = Any
Schemas = dict[str, Json]
ANNOTATIONS = {"description", "title", "default", "examples", "format", "$schema", "discriminator"}


def bare(schema: Json) -> Json:
    """The schema without annotations, and with every reference pointing into $defs."""
    if isinstance(schema, list):
        return [bare(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept: Schemas = {}
    for key, value in schema.items():
        if key in ANNOTATIONS or key.startswith("x-"):
            continue
        if key == "$ref":
            name = re.sub(r"^#/(\$defs|definitions|components/schemas)/", "", value)
            kept[key] = "#/$defs/" + name.replace("/", ".")
        elif key in ("properties", "patternProperties"):
            kept[key] = {name: bare(item) for name, item in value.items()}
        else:
            kept[key] = value if key in ("const", "enum") else bare(value)
    return kept


def references(schema: Json) -> Iterator[str]:
    yield from re.findall(r'"#/\$defs/([^"]+)"', json.dumps(schema))


def write(protocol: str, source: str, licence: str, messages: Schemas, definitions: Schemas) -> None:
    messages = {name: bare(schema) for name, schema in messages.items()}
    used: Schemas = {}
    wanted = list(references(messages))
    while wanted:
        name = wanted.pop()
        if name not in used:
            used[name] = bare(definitions[name])
            wanted.extend(references(used[name]))

    def lines(entries: Schemas) -> str:
        rows = (f"{json.dumps(name)}:{json.dumps(entries[name], separators=(',', ':'))}" for name in sorted(entries))
        return "{\n" + ",\n".join(rows) + "\n}"

    head = json.dumps({"format": 1, "source": source, "licence": licence})[:-1]
    path = Path(__file__).parents[2] / "crates/conformance/schemas" / f"{protocol}.json"
    path.write_text(f'{head},\n"messages": {lines(messages)},\n"$defs": {lines(used)}}}\n')


def version(package: Path) -> str:
    manifest = json.loads((package / "package.json").read_text())
    return f"{manifest['name']} {manifest['version']}"


def acp(providers: Path) -> None:
    sdk = providers / "codex-acp/node_modules/@agentclientprotocol/sdk"
    definitions = json.loads((sdk / "schema/v1/schema.unstable.json").read_text())["$defs"]
    messages = {"error": {"$ref": "#/$defs/Error"}}
    for name, schema in definitions.items():
        side, is_response = schema.get("x-side"), name.endswith("Response")
        if (side == "agent" and is_response) or (side in ("client", "protocol") and not is_response):
            messages[f"{schema['x-method']} {'result' if is_response else 'params'}"] = {"$ref": f"#/$defs/{name}"}
    write("acp", f"{version(sdk)}, schema/v1/schema.unstable.json", "Apache-2.0", messages, definitions)


def codex(providers: Path, env: dict[str, str]) -> None:
    modules = providers / "codex/node_modules"
    folder = Path(env["HOME"]) / "schema"
    subprocess.run([modules / ".bin/codex", "app-server", "generate-json-schema", "--out", folder], env=env, check=True)
    definitions = json.loads((folder / "codex_app_server_protocol.schemas.json").read_text())["definitions"]
    definitions.update({f"v2.{name}": schema for name, schema in definitions.pop("v2").items()})
    messages = {"error": {"$ref": "#/$defs/JSONRPCErrorError"}}
    for union in ("ClientRequest", "ServerRequest", "ServerNotification"):
        for variant in definitions[union]["oneOf"]:
            method, params = variant["properties"]["method"]["enum"][0], variant["properties"].get("params", {})
            result = next(references(bare(params)), "").replace("Params", "Response")
            if union != "ClientRequest":
                messages[f"{method} params"] = params
            elif result in definitions and re.match(r"initialize|thread/|turn/|model/", method):
                messages[f"{method} result"] = {"$ref": f"#/$defs/{result}"}
    source = f"{version(modules / '@openai/codex')}, codex app-server generate-json-schema"
    write("codex", source, "Apache-2.0", messages, definitions)


def openapi(modules: Path, path: str, env: dict[str, str]) -> Json:
    command, env = [str(modules / ".bin/opencode"), "serve"], {**env, "OPENCODE_SERVER_PASSWORD": "made-up"}
    headers = {"authorization": "Basic " + base64.b64encode(b"opencode:made-up").decode()}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout or [] if "listening on" in line)
            return json.load(urllib.request.urlopen(urllib.request.Request(url + path, headers=headers)))
        finally:
            server.kill()


def responses(document: Json, wanted_paths: str) -> Schemas:
    messages = {}
    for path, operations in document["paths"].items():
        if re.match(wanted_paths, path):
            for method, operation in operations.items():
                for status, response in operation["responses"].items():
                    if body := response.get("content", {}).get("application/json"):
                        messages[f"{method.upper()} {re.sub(r'{[^}]*}', '*', path)} {status}"] = body["schema"]
    return messages


def write_operations(folder: str, source: str, document: Json) -> None:
    """The fake says that it does not implement those of them that it lacks."""
    lines = [f"# Every operation of {source}. tools/scripts/schemas.py writes this."]
    lines += (f"{' '.join(methods).upper()} {path.replace('/*', '/**')}" for path, methods in document["paths"].items())
    file = Path(__file__).parents[2] / "fake-providers/src/opencode" / folder / "operations.txt"
    file.write_text("\n".join(lines) + "\n")


def opencode(providers: Path, env: dict[str, str]) -> None:
    modules = providers / "opencode/node_modules"
    document, source = openapi(modules, "/doc", env), f"{version(modules / 'opencode-ai')}, GET /doc"
    definitions = document["components"]["schemas"]
    messages = responses(document, r"/(session|permission|question|global/health|path|agent)")
    for variant in definitions["Event"]["anyOf"]:
        kind = definitions[next(references(bare(variant)))]["properties"]["type"]["enum"][0]
        messages[f"{kind} event"] = variant
    write("opencode", source, "MIT", messages, definitions)
    write_operations("v1", source, document)


def opencode2(providers: Path, env: dict[str, str]) -> None:
    """Its document does not describe its events."""
    modules = providers / "opencode2/node_modules"
    document = openapi(modules, "/openapi.json", env)
    source = f"{version(modules / '@opencode/cli')}, GET /openapi.json"
    messages = responses(document, r"/api/(session|permission|form|info|location|agent|model|provider)")
    write("opencode2", source, "MIT", messages, document["components"]["schemas"])
    write_operations("v2", source, document)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    providers = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": os.environ["PATH"], "OPENCODE_DISABLE_MODELS_FETCH": "1"}
        acp(providers)
        codex(providers, env)
        opencode(providers, env)
        opencode2(providers, {**env, "HOME": f"{home}/second"})


if __name__ == "__main__":
    main()
