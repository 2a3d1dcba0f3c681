#!/usr/bin/env python3
"""Makes the logs in tests/logs: each real provider has the same conversation with our fake model.

usage: record_logs.py SESSIM PROVIDERS OUT NAME...

PROVIDERS is a folder that install-providers has filled. It runs in a network namespace of its own.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PROMPTS = ["Is the kettle on?", "And the oven?", "Thank you."]
MODEL = "http://127.0.0.1:4100"
SERVER = "http://127.0.0.1:4101"
KEY = "made-up"
TURNS = [
    [
        {"think": "I should look."},
        {"say": "Let me look."},
        {"shell": "echo boiling"},
        {"stream": {"text": "The kettle is on. 🫖", "chunk": 7}},
    ],
    [{"fail": {"status": 400, "message": "this model has been retired"}}],
    [{"say": "You are welcome."}],
]
CODEX_SETTINGS = f"""
model = "fake-model"
model_provider = "fake"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
model_providers.fake = {{ name = "fake", base_url = "{MODEL}/v1", wire_api = "responses", request_max_retries = 0 }}
"""
FAKE_PROVIDER = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{MODEL}/v1", "apiKey": KEY}}
OPENCODE_SETTINGS = {
    "model": "fake/fake-model",
    "enabled_providers": ["fake"],
    "provider": {"fake": {**FAKE_PROVIDER, "models": {"fake-model": {}}}},
}
# The providers' own instructions and catalogues are long, and are theirs.
LENGTH_MAX = 240
THEIR_RECORDS = ("attachment", "api-request", "world_state")


class Recorder:
    def __init__(self, sessim: str, providers: Path, out: Path, root: Path) -> None:
        self.sessim, self.providers, self.out, self.root = sessim, providers, out, root
        self.home, self.workspace = root / "home", root / "demo"
        self.workspace.mkdir()
        self.put(".codex/config.toml", CODEX_SETTINGS)
        self.put(".config/opencode/node_modules/.keep", "")
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self.put(".config/opencode/package-lock.json", json.dumps(lock))
        self.put(
            "script.json", json.dumps({"turns": [{"when": w, "do": d} for w, d in zip(PROMPTS, TURNS, strict=True)]})
        )
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": MODEL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "OPENCODE_CONFIG_CONTENT": json.dumps(OPENCODE_SETTINGS),
            "OPENCODE_SERVER_PASSWORD": KEY,
            **{f"OPENCODE_DISABLE_{what}": "1" for what in ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS"]},
        }

    def put(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def program(self, folder: str, name: str) -> str:
        return str(self.providers / folder / "node_modules/.bin" / name)

    def run(self, *command: str) -> str:
        options: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, "timeout": 90}
        return str(subprocess.run(command, env=self.env, cwd=self.workspace, check=False, **options).stdout)

    @contextmanager
    def running(self, *command: str) -> Iterator[Any]:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=self.env, cwd=self.workspace, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.terminate()

    def clean(self, value: Any) -> Any:
        if isinstance(value, str):
            for path in [str(self.root), str(self.root)[1:], str(self.root).replace("/", "-"), str(self.providers)]:
                value = value.replace(path, "/srv" if path.startswith("/") else "srv")
            value = value.replace("/tmp/", "/srv/tmp/")
            is_tagged = value.startswith("<") and len(value) > LENGTH_MAX
            return "<context>…</context>" if is_tagged else value if len(value) <= LENGTH_MAX else "…"
        if isinstance(value, list):
            return [self.clean(item) for item in value[:12]]
        if isinstance(value, dict) and str(value.get("type")).startswith(THEIR_RECORDS):
            return {key: self.clean(item) for key, item in value.items() if isinstance(item, str | bool)}
        if isinstance(value, dict):
            return {self.clean(key): self.clean(item) for key, item in value.items()}
        return value

    def save(self, name: str, text: str) -> None:
        def line(text: str) -> str:
            start, brace, rest = text.partition("{")
            cleaned = self.clean(json.loads(brace + rest)) if brace else None
            return start + json.dumps(cleaned, ensure_ascii=False, separators=(",", ":")) if brace else text

        if name.endswith(".json"):
            text = json.dumps(self.clean(json.loads(text)), ensure_ascii=False, indent=2)
        else:
            text = "\n".join(map(line, text.splitlines()))
        (self.out / name).write_text(text + "\n")

    def codex(self) -> None:
        command = [self.program("codex", "codex"), "exec", "--json", "--skip-git-repo-check"]
        printed = self.run(*command, PROMPTS[0])
        printed += "".join(self.run(*command, "resume", "--last", prompt) for prompt in PROMPTS[1:])
        self.save("codex-exec.jsonl", printed)
        self.save("codex-rollout.jsonl", next(self.home.glob(".codex/sessions/**/*.jsonl")).read_text())

    def claude(self) -> None:
        command = [self.program("claude", "claude"), "--output-format=stream-json", "--verbose"]
        command += ["--include-partial-messages", "--allowedTools=Bash"]
        printed = self.run(*command, "-p", PROMPTS[0])
        printed += "".join(self.run(*command, "--continue", "-p", prompt) for prompt in PROMPTS[1:])
        self.save("claude-stream.jsonl", printed)
        self.save("claude-transcript.jsonl", next(self.home.glob(".claude/projects/*/*.jsonl")).read_text())

    def acp(self) -> None:
        log: list[object] = []
        with self.running(self.program("opencode", "opencode"), "acp") as agent:

            def call(method: str, **params: object) -> Any:
                request = {"jsonrpc": "2.0", "id": len(log), "method": method, "params": params}
                log.append({"direction": "outgoing", "message": request})
                print(json.dumps(request), file=agent.stdin, flush=True)
                for line in agent.stdout:
                    log.append({"direction": "incoming", "message": json.loads(line)})
                    if "method" not in json.loads(line):
                        return json.loads(line).get("result")

            call("initialize", protocolVersion=1, clientCapabilities={})
            session = call("session/new", cwd=str(self.workspace), mcpServers=[])["sessionId"]
            for prompt in PROMPTS:
                call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": prompt}])
        self.save("acp.jsonl", "\n".join(map(json.dumps, log)))

    def serve(
        self, program: str, prefix: str, ask: Callable[[str, str], Any], ends: tuple[str, ...]
    ) -> tuple[str, str]:
        """Gives the event stream and the session's id."""
        with self.running(program, "serve", "--port", SERVER.rsplit(":", 1)[1]) as server:
            next(line for line in server.stdout if "listening" in line)
            stream, lines = request(f"{prefix}/event"), list[str]()

            def listen() -> None:
                with suppress(Exception):
                    for line in stream:
                        lines.append(line.decode())

            threading.Thread(target=listen, daemon=True).start()
            created = json.load(request(f"{prefix}/session", {"title": "Kitchen"}))
            session = created.get("data", created)["id"]
            for prompt in PROMPTS:
                seen = len(lines)
                ask(session, prompt)
                while not any(end in line for line in lines[seen:] for end in ends):
                    time.sleep(0.1)
                time.sleep(1)
            return "".join(line for line in lines if "plugin.added" not in line).replace("\n\n\n", "\n"), session

    def opencode(self) -> None:
        def ask(session: str, prompt: str) -> None:
            request(f"/session/{session}/prompt_async", {"parts": [{"type": "text", "text": prompt}]})

        program = self.program("opencode", "opencode")
        events, session = self.serve(program, "", ask, ('"session.idle"',))
        self.save("opencode-events.txt", events)
        self.save("opencode-export.json", self.run(program, "export", session))
        command = [program, "run", "--format=json"]
        printed = self.run(*command, "--title=Kitchen", PROMPTS[0])
        self.save("opencode-run.jsonl", printed + "".join(self.run(*command, "-c", prompt) for prompt in PROMPTS[1:]))

    def opencode2(self) -> None:
        def ask(session: str, prompt: str) -> None:
            request(f"/api/session/{session}/prompt", {"text": prompt})

        program = self.program("opencode2", "opencode")
        events, session = self.serve(program, "/api", ask, ("execution.succeeded", "execution.failed"))
        self.save("opencode2-events.txt", events)
        self.save("opencode2-export.json", self.run(program, "session", "export", "--standalone", session))


def request(path: str, body: object = None) -> Any:
    login = base64.b64encode(f"opencode:{KEY}".encode()).decode()
    headers = {"content-type": "application/json", "authorization": f"Basic {login}"}
    data = None if body is None else json.dumps(body).encode()
    return urllib.request.urlopen(urllib.request.Request(SERVER + path, data, headers), timeout=60)


def main(sessim: str, providers: str, out: str, *names: str) -> None:
    if os.getpid() != 1:
        isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        os.execvp(isolated[0], [*isolated, sys.executable, *sys.argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for name in names:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
            recorder = Recorder(os.path.abspath(sessim), Path(providers).absolute(), Path(out), Path(root))
            script = str(recorder.home / "script.json")
            with recorder.running(recorder.sessim, "fake", "model", "--script", script, "--port", "4100") as model:
                model.stdout.readline()
                getattr(recorder, name)()


if __name__ == "__main__":
    main(*sys.argv[1:])
