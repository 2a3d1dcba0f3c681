"""The real providers that tools/scripts/install-providers installs, and how to check each."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any
ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    protocol: str
    folder: str
    """Its line in providers.tsv."""
    program: str
    """A glob under that folder's node_modules, or under the folder itself for a package from PyPI."""
    arguments: str = ""

    def package(self) -> str:
        pins = (line.split("\t") for line in (ROOT / "tools/scripts/providers.tsv").read_text().splitlines())
        return next(package for folder, package in pins if folder == self.folder)

    def command(self, providers: Path) -> list[str]:
        folder = providers / self.folder / ("" if "==" in self.package() else "node_modules")
        program = next(folder.glob(self.program), None)
        if program is None:
            sys.exit(f"{self.title} is missing: run tools/scripts/install-providers {providers} {self.folder}")
        return [str(program), *self.arguments.split()]

    def baseline(self) -> Path:
        return ROOT / "tools/baselines" / f"{self.name}.yaml"

    def report(self, binary: str, providers: Path, kept: Path | None, *, again: bool) -> Json:
        """What `check` says of it, with every exchange. A report in the folder `kept` saves the run."""
        file = kept and kept / f"{self.name}.json"
        if file and file.exists() and not again:
            return json.loads(file.read_text())
        flags = ["--require-isolation", "--exchanges", "--timeout", "15s", "--baseline", str(self.baseline())]
        report = sessim(binary, "check", self.protocol, *flags, "--", *self.command(providers.resolve()))
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(report))
        return report


TARGETS = [
    Target("gemini", "Gemini CLI", "acp", "gemini", ".bin/gemini", "--acp"),
    Target("opencode-acp", "OpenCode", "acp", "opencode", ".bin/opencode", "acp"),
    Target("claude-agent-acp", "claude-agent-acp", "acp", "claude-agent-acp", ".bin/claude-agent-acp"),
    Target("codex-acp", "codex-acp", "acp", "codex-acp", ".bin/codex-acp"),
    Target("vibe", "Vibe", "acp", "vibe", "bin/vibe-acp"),
    Target("claude", "Claude Code", "claude", "claude", ".bin/claude"),
    Target(
        "code-mode",
        "codex-code-mode-host",
        "code-mode",
        "codex-0.160",
        "@openai/codex-*/vendor/*/bin/codex-code-mode-host",
    ),
    Target("codex", "Codex", "codex", "codex", ".bin/codex", "app-server"),
    Target("opencode", "OpenCode", "opencode", "opencode", ".bin/opencode", "serve"),
    Target("kilo", "Kilo", "opencode", "kilo", "@kilocode/cli-linux-x64/bin/kilo", "serve"),
    Target("opencode2", "OpenCode 2", "opencode2", "opencode2", ".bin/opencode", "serve"),
]


def target(name: str) -> Target:
    found = next((each for each in TARGETS if each.name == name), None)
    return found or sys.exit(f"{name} is none of {', '.join(each.name for each in TARGETS)}")


def sessim(binary: str, *arguments: str) -> Json:
    """The JSON that a command prints. An error ends the script."""
    options = arguments.index("--") if "--" in arguments else len(arguments)
    done = subprocess.run(
        [binary, *arguments[:options], "--json", *arguments[options:]], capture_output=True, text=True, check=False
    )
    document = json.loads(done.stdout or "{}")
    return document if document and "errors" not in document else sys.exit(done.stderr)
