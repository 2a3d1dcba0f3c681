"""Runs `sessim check-host` on the clients in examples/clients, and writes docs/host-results.md.

It needs SESSIM or `sessim` on PATH, Node 22, `npm ci` in examples/clients and its products/, and a Python with
claude-agent-sdk. A failure that has no entry in examples/clients/findings.json stops it: read the
exchange in its report, find the cause, and add one. An entry with `"race": true` may also pass.
"""

import argparse
import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

SESSIM = os.environ.get("SESSIM", "sessim")
ROOT = Path(__file__).resolve().parents[2]
CLIENTS = ROOT / "examples/clients"
REPORTS = ROOT / "target/host-results"
PINNED = {
    name: version
    for folder in (CLIENTS, CLIENTS / "products")
    for name, version in json.loads((folder / "package.json").read_text())["dependencies"].items()
}
ADAPTER = "node_modules/@agentclientprotocol/codex-acp/dist/index.js"

# Each client's protocol, and the rest of its command line.
RUNS = {
    "@agentclientprotocol/sdk": ["acp", "--", "node", "acp.ts", "{prompt}", "{provider}"],
    "@agentclientprotocol/codex-acp": [
        *("codex", "--env", "AGENT_STOPS_ITSELF=1", "--"),
        *("node", "acp.ts", "{prompt}", "node", ADAPTER),
    ],
    "@openai/codex-sdk": ["codex-exec", "--", "node", "codex-exec.ts", "{prompt}", "{provider}"],
    "@anthropic-ai/claude-agent-sdk": ["claude", "--", "node", "claude.ts", "{prompt}", "{provider}"],
    "claude-agent-sdk": ["claude", "--", sys.executable, "claude.py", "{prompt}", "{provider}"],
    "@opencode-ai/sdk": ["opencode", "--", "node", "opencode.ts", "{prompt}"],
    "@opencode/client": ["opencode2", "--", "node", "opencode2.ts", "{prompt}"],
    "@paperclipai/adapter-codex-local": [
        *("codex-exec", "--"),
        *("node", "products/paperclip.ts", "codex", "{prompt}", "{provider}"),
    ],
    "@paperclipai/adapter-claude-local": [
        *("claude", "--"),
        *("node", "products/paperclip.ts", "claude", "{prompt}", "{provider}"),
    ],
    "ai-sdk-provider-codex-cli": ["codex", "--", "node", "products/ai-sdk-codex.ts", "{prompt}", "{provider}"],
    "ai-sdk-provider-opencode-sdk": ["opencode", "--", "node", "products/ai-sdk-opencode.ts", "{prompt}"],
    "acpx": [
        *("acp", "--", "node", "products/node_modules/acpx/dist/cli.js"),
        *("--agent", "{provider}", "--approve-all", "--format", "quiet", "exec", "{prompt}"),
    ],
}
APPLICATIONS = ["@agentclientprotocol/codex-acp", "acpx"]

INTRODUCTION = """# Host checks on real clients

Written by `tools/scripts/host-results.py`. Each client is unmodified, and runs behind the few lines in
[examples/clients](../examples/clients), on Node {node} and with `--timeout 8s`. All but `codex-acp` and
`acpx` run with `--library`. They are one-shot hosts with no sessions, so the checks for daemons, sessions and
cancelling are skipped.

Each cause is a model's reading of the exchange and of the client's source, kept in
`examples/clients/findings.json`. Where an SDK leaves the job to its caller and those few lines do not
do it, the cause says so. The totals count a race as failing.
"""


def check(client: str, *options: str) -> list[Any]:
    protocol, *rest = RUNS[client]
    command = [SESSIM, "check-host", protocol, "--json", "--timeout", "8s"]
    command += [] if client in APPLICATIONS else ["--library"]
    run = subprocess.run([*command, *options, *rest], cwd=CLIENTS, capture_output=True, text=True, check=False)
    results: list[Any] = json.loads(run.stdout or "{}").get("results", [])
    if not results:
        sys.exit(f"{client}: {run.stderr}")
    if results[0]["id"] == "HOST-1" and results[0]["verdict"] != "pass":
        sys.exit(f"{client} does not complete a turn: {results[0]['message']}")
    return results


def kept(client: str) -> Path:
    return REPORTS / f"{client.removeprefix('@').replace('/', '-')}.json"


def applying(client: str) -> list[str]:
    listed = json.loads(subprocess.check_output([SESSIM, "list", "host-checks", "--json"]))["items"]
    return [check["id"] for check in listed if RUNS[client][0] in check["protocols"]]


def rerun(client: str, only: list[str]) -> None:
    """Runs all checks, or those in `only` that apply to it, and keeps the results."""
    results = {result["id"]: result for result in json.loads(kept(client).read_text())} if only else {}
    chosen = [f"--only={id}" for id in applying(client) if id in only]
    if chosen or not only:
        results |= {result["id"]: result for result in check(client, "--require-isolation", "--jobs=8", *chosen)}
        REPORTS.mkdir(parents=True, exist_ok=True)
        kept(client).write_text(json.dumps(list(results.values()), indent=1))


def report() -> str:
    findings = json.loads((CLIENTS / "findings.json").read_text())
    totals = ["| Client | Version | Protocol | Pass | Fail a must | Fail a should | Skip |", "|---" * 7 + "|"]
    sections, surprises = [], []
    for client, (protocol, *_) in RUNS.items():
        explained = [id for finding in findings[client] for id in finding["checks"]]
        results = json.loads(kept(client).read_text())
        races = [id for finding in findings[client] if finding.get("race") for id in finding["checks"]]
        results = [{**result, "verdict": "fail"} if result["id"] in races else result for result in results]
        troubled = {result["id"]: result for result in results if result["verdict"] not in ("pass", "skip")}
        if sorted(troubled) != sorted(explained):
            changed = [troubled.get(id, {"id": id, "message": "passes now"}) for id in troubled.keys() ^ explained]
            surprises += [f"{client}: {result['id']}: {result['message']}" for result in changed]
            continue
        verdicts = [result["level"] if result["verdict"] == "fail" else result["verdict"] for result in results]
        counts = " | ".join(str(verdicts.count(verdict)) for verdict in ("pass", "must", "should", "skip"))
        totals.append(f"| `{client}` | {PINNED.get(client) or version(client)} | `{protocol}` | {counts} |")
        sections += ["", f"## {client}", "", "| Checks | Cause |", "|---|---|"]
        for finding in findings[client]:
            checks = ", ".join(f"{id} ({troubled[id]['level']})" for id in finding["checks"])
            race = " It is a race, so a run may pass." if finding.get("race") else ""
            sections.append(f"| {checks} | {finding['cause']}{race} |")
    if surprises:
        sys.exit("\n".join(surprises))
    node = subprocess.check_output(["node", "--version"], text=True).strip().removeprefix("v")
    return "\n".join([INTRODUCTION.format(node=node), *totals, *sections, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain-turn-only", action="store_true", help="only see that each client completes a turn")
    parser.add_argument(
        "--clients", nargs="*", choices=RUNS, default=list(RUNS), help=f"run these, and read the rest from {REPORTS}"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="ID", help="run these checks, and keep the rest")
    options = parser.parse_args()
    for client in options.clients:
        if options.plain_turn_only:
            check(client, "--only", "HOST-1")
        else:
            rerun(client, options.only)
    if not options.plain_turn_only:
        (ROOT / "docs/host-results.md").write_text(report())


if __name__ == "__main__":
    main()
