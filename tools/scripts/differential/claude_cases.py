"""Generates Claude Code's cases. Each prompt is `p` and a letter, and picks its own turn of the script."""

import json
import random
import uuid
from dataclasses import dataclass, field

from targets import Json

from .cases import Draw

STREAM = ["--output-format", "stream-json", "--verbose"]
SDK = ["--input-format", "stream-json", *STREAM, "--permission-prompt-tool", "stdio"]
PIECES = "--include-partial-messages"
RESULT, FINISH = {"until": {"type": "result"}}, {"finish": True}
ASKED = {"until": {"request": {"subtype": "can_use_tool"}}}
ALLOW = {"behavior": "allow"}
NO_SESSION = "00000000-0000-4000-8000-000000000000"
SCHEMA = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
FILES = {
    "workspace/Makefile": "all:\n\t@true\n",
    "workspace/notes.txt": "one\ntwo\n",
    "outside.txt": "far away\n",
    "further.txt": "further\n",
    # Or plan mode asks a classifier, which only Anthropic's servers have.
    "home/.claude/settings.json": {"useAutoModeDuringPlan": False},
}
TEXTS = ["Hello", "Grüße, 世界 🌍", "two\nlines\n", 'a "quoted" \\ word']
COMMANDS = ["true", "false", "echo hi", "pwd", "touch made.txt", "mkdir -p out", "make", "make all", "true && make"]
DECISIONS: list[Json] = [
    *[ALLOW] * 5,
    {"behavior": "deny", "message": "Not now"},
    {"behavior": "deny", "message": "Stop", "interrupt": True},
    {"behavior": "deny"},
    {"behavior": "perhaps"},
    {"error": "The callback threw"},
    {**ALLOW, "updatedInput": {}},
    {**ALLOW, "updatedPermissions": [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]},
    {
        **ALLOW,
        "updatedPermissions": [
            {"type": "addRules", "rules": [{"toolName": "Bash"}], "behavior": "allow", "destination": "session"}
        ],
    },
]
PERMISSION_FLAGS = [
    *[["--permission-mode", mode] for mode in ("default", "manual", "acceptEdits", "plan", "dontAsk")],
    ["--permission-mode=bypassPermissions"],
    ["--dangerously-skip-permissions"],
    ["--allowedTools", "Bash"],
    ["--allowedTools", "Bash(make *),Write"],
    ["--allowed-tools", "Bash(touch:*)", "Read"],
    ["--disallowedTools", "Bash(make:*)", "Write"],
    ["--tools", "Bash,Read,Write,Agent"],
    ["--add-dir", ".."],
    ["--permission-prompts", "none"],
    ["--settings", '{"permissions": {"ask": ["Bash(echo *)"], "deny": ["Bash(mkdir *)"]}}'],
]
OTHER_FLAGS = [
    *[["--model", model] for model in ("sonnet", "haiku", "claude-opus-5-5")],
    ["--max-turns", "1"],
    ["--max-turns=2"],
    ["--effort", "high"],
    ["--effort", "great"],
    ["--name", "A title"],
    ["--no-session-persistence"],
    ["--forward-subagent-text"],
    ["--append-system-prompt", "Be brief"],
]
REFUSED = [
    *("--nope", "-z", "--verbose=1", "--model", "--tmux", "--replay-user-messages", PIECES),
    *("--permission-mode bad", "--output-format xml", "--input-format xml", "--thinking loud", "--autocompact 5"),
    *("--output-format stream-json", "--input-format stream-json", "--max-turns many", "--max-budget-usd 0"),
    *("--task-budget 0", "--max-thinking-tokens x", "--session-id 7", f"--continue --session-id {NO_SESSION}"),
    *("--resume", "--resume unnamed", f"--resume {NO_SESSION}", f"--resume-session-at {NO_SESSION}"),
    *(f"--resume {NO_SESSION} --output-format json", f"--resume {NO_SESSION} {' '.join(STREAM)}"),
    *("--json-schema {", "--json-schema 3", "--settings none.json", "--settings {x}", "--setting-sources all"),
    *("--mcp-config none.json", '--mcp-config {"a":1}', "--system-prompt-file none", "--agents {", "--agent nobody"),
]
OTHER_LINES = ["--version", "-v", "-V", "-p", "", "auth nope", "-p --allowedTools Bash pa", "pa", "-pc pa pb"]
BAD_INPUT: list[Json] = [
    {"type": "user"},
    {"type": "user", "message": {"role": "assistant", "content": "pa"}},
    {"type": "user", "message": {"role": "user", "content": 3}},
    {"type": "control_request", "request_id": "1"},
    {"type": "keep_alive"},
    *('{"type": "user",\n', "not JSON\n", "null\n", "[1]\n", "\n"),
]
CONTROLS: list[Json] = [
    *[{"subtype": "set_permission_mode", "mode": it} for it in ("plan", "acceptEdits", "bypassPermissions", "bad")],
    *[{"subtype": "set_model", "model": model} for model in ("sonnet", "haiku", None, 3)],
    *[{"subtype": "set_max_thinking_tokens", "max_thinking_tokens": tokens} for tokens in (2048, "many")],
    *[{"subtype": "rename_session", "title": title} for title in ("A title", "")],
    *[{"subtype": "read_file", "path": path} for path in ("notes.txt", "none.txt", "../outside.txt")],
    *[{"subtype": "rewind_files", "user_message_id": NO_SESSION, "dry_run": is_dry} for is_dry in (True, False)],
    *[{"subtype": it, "task_id": "none"} for it in ("stop_task", "get_task_output")],
    *[
        {"subtype": it, "serverName": "none", "enabled": True, "mode": "default"}
        for it in ("mcp_reconnect", "mcp_toggle", "mcp_authenticate", "mcp_clear_auth", "channel_enable")
    ],
    {"subtype": "apply_flag_settings", "settings": {"effortLevel": "low"}},
    {"subtype": "apply_flag_settings", "settings": {"model": "sonnet"}},
    {"subtype": "cancel_async_message", "message_uuid": NO_SESSION},
    {"subtype": "mcp_set_servers", "servers": {}},
    {"subtype": "remote_control", "enabled": False},
    {"subtype": "interrupt", "cancel_queued": True},
    *[{"subtype": it} for it in ("interrupt", "mcp_status", "get_usage", "get_context_usage", "get_settings")],
    *[
        {"subtype": it}
        for it in ("get_plan", "background_tasks", "list_models", "reload_plugins", "reload_output_styles")
    ],
    *[{"subtype": it} for it in ("get_binary_version", "claude_oauth_callback", "get_chrome_browsers", "nope")],
]
BEFORE_TOOL: list[Json] = [
    {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": it, "permissionDecisionReason": "Why"}}
    for it in ("allow", "deny", "ask")
]
BLOCK, HALT = {"decision": "block", "reason": "Because"}, {"continue": False, "stopReason": "Enough"}
HOOKS: dict[str, list[Json]] = {
    "PreToolUse": [{}, *BEFORE_TOOL, BLOCK, HALT, {"error": "The hook threw"}],
    "PostToolUse": [{}, {}, HALT],
    "PostToolUseFailure": [{}],
    "PostToolBatch": [{}],
    "UserPromptSubmit": [{}, {}, BLOCK, HALT],
    "Stop": [{}, BLOCK],
    "StopFailure": [{}],
    "SubagentStop": [{}],
}
LOGINS: list[Json] = [
    {"env": {}},
    {"env": {"ANTHROPIC_API_KEY": "made-up"}},
    {"env": {"ANTHROPIC_AUTH_TOKEN": "made-up"}},
    {
        "file": {
            "accessToken": "made-up",
            "expiresAt": 4102444800000,
            "scopes": ["user:inference"],
            "subscriptionType": "max",
        }
    },
]


def call(name: str, **given: Json) -> Json:
    return {"call": {"name": name, "input": given}}


VOUCHING = {"trust_accepted": True, "trusted_directory": "/usr"}
RARE_CONTROLS: list[Json] = [
    {"subtype": "ask_remote_control"},
    {"subtype": "ask_remote_control", "mcp_server_name": "notes", "message": "Go on?", "elicitation_request_id": "1"},
    {"subtype": "read_file", "path": "notes.txt", "encoding": "base64"},
    {"subtype": "update_queued_message", "message_uuid": NO_SESSION},
]
RARE_CALLS: list[Json] = [
    *[{"shell": line} for line in ("echo -n 'a  b'", "echo a > out.txt", "exit 3")],
    {"read": "."},
    call("Read", file_path="Makefile", offset=2, limit=1),
]


@dataclass
class Case:
    draw: Draw
    turns: list[Json] = field(default_factory=list)
    steps: list[Json] = field(default_factory=list)
    answers: dict[str, list[Json]] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=lambda: {"ANTHROPIC_API_KEY": "made-up"})
    files: dict[str, Json] = field(default_factory=lambda: dict(FILES))
    more: Json = field(default_factory=dict)

    def turn(self, *acts: Json) -> str:
        """Gives the prompt for it."""
        prompt = f"p{chr(ord('a') + len(self.turns))}."
        self.turns.append({"when": prompt, "do": list(acts)})
        return prompt

    def say(self, content: Json, **more: Json) -> Json:
        """Sends a prompt, and gives the message."""
        message = {"type": "user", "message": {"role": "user", "content": content}, **more}
        if self.draw.chance("uuids", 0.5):
            message["uuid"] = str(uuid.UUID(int=self.draw("uuid").getrandbits(128), version=4))
        self.steps.append({"send": message})
        return message

    def control(self, request: Json) -> None:
        name = f"r{len(self.steps)}"
        message = {"type": "control_request", "request_id": name, "request": request}
        self.steps.append({"send": message, "until": {"type": "control_response", "response": {"request_id": name}}})

    def launch(self, *arguments: str) -> None:
        self.steps.append({"launch": list(arguments)})

    def run(self, *arguments: str) -> None:
        self.steps.append({"launch": list(arguments), **FINISH})

    def flags(self, *lists: list[list[str]]) -> list[str]:
        return [word for each in lists if self.draw.chance("flags", 0.5) for word in self.draw("flags").choice(each)]

    def connect(self, *flags: str, **declared: Json) -> None:
        self.launch(*SDK, *flags, *self.flags([[PIECES]], [["--replay-user-messages"]]))
        if self.draw.chance("states", 0.3):
            self.env["CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"] = "1"
        if declared or self.draw.chance("initialize", 0.5):
            self.control({"subtype": "initialize", **declared})

    def words(self) -> list[Json]:
        text = self.draw("words").choice(TEXTS)
        ways: list[list[Json]] = [[{"say": text}], ["echo"], [{"stream": {"text": text, "chunk": 4}}]]
        return self.draw("words").choice([*ways, [{"think": "Let me think"}, {"say": text}]])

    def work(self) -> list[Json]:
        """Up to three calls."""
        rng: random.Random = self.draw("work")
        acts: list[Json] = []
        for number in range(rng.choice([0, 1, 1, 2, 3])):
            shell, name = {"shell": rng.choice(COMMANDS)}, f"{len(self.turns)}-{number}"
            write = {"write": {"path": f"new-{name}.txt", "text": "new\n"}}
            others = [
                write,
                {"read": rng.choice(["none.txt", "../outside.txt"])},
                {"ask": "Go on?"},
                {"parallel": [{"shell": "make"}, write]},
                {"subagent": {"prompt": f"Job {name}", "do": [{"shell": rng.choice(COMMANDS[:5])}, {"say": "Found"}]}},
                call("Nope"),
                call("Bash"),
            ]
            acts += [*([{"say": "Looking"}] if rng.random() < 0.3 else []), rng.choice([shell, rng.choice(others)])]
        return acts

    def mishap(self) -> list[Json]:
        rng, pause = self.draw("mishap"), {"wait": "300ms"}
        passing, lasting = rng.choice([401, 408, 429, 500, 503, 529]), rng.choice([400, 402, 403, 404, 413, 422])
        ways: list[list[Json]] = [
            [{"fail": {"status": passing, "times": 1}}, {"say": "At last"}],
            [{"fail": {"status": rng.choice([400, 403, 422]), "times": 1}}, {"say": "At last"}],
            [{"fail": {"status": 429, "retry-after": "5m"}}],
            *[[{"fail": status}] for status in (passing, passing, lasting, lasting)],
            [{"say": "Half"}, pause, {"fail": rng.choice([400, 429, 500, 529])}],
            [{"say": "Half"}, pause, {"fail": {"status": 500, "times": 1}}, {"say": " and the rest"}],
            [{"say": "Half"}, pause, "cut-off"],
            [{"think": "Hm"}, {"say": "Half"}, pause, "cut-off"],
            ["cut-off"],
            *[[{"say": "Half"}, {"stop": stop}] for stop in ("max-tokens", "refusal")],
            [],
        ]
        self.env["CLAUDE_CODE_MAX_RETRIES"] = rng.choice("0112")
        return rng.choice(ways)


def refusal(case: Case) -> None:
    for line in case.draw("lines").sample(REFUSED, 4):
        case.run("-p", "pa", *line.split())
    case.run(*case.draw("lines").choice(OTHER_LINES).split())
    case.launch(*SDK)
    case.steps.append({"send": case.draw("lines").choice(BAD_INPUT), **FINISH})


def login(case: Case) -> None:
    way = case.draw("login").choice(LOGINS)
    case.env, case.more = dict(way.get("env", {})), {"stand-in": {"strict": True}}
    if "file" in way:
        case.files["home/.claude/.credentials.json"] = {"claudeAiOauth": way["file"]}
    case.run("auth", "status", *case.flags([["--text"], ["--json"]]))
    case.connect("--model", "opus", hooks=None)
    case.say(case.turn({"say": "Hello"}))
    case.steps += [RESULT, FINISH]


def one_shot(case: Case) -> None:
    rng = case.draw("one-shot")
    prompt = case.turn(*case.work(), *(case.mishap() if rng.random() < 0.5 else case.words()))
    output = rng.choice([[], ["--output-format", "json"], STREAM, [*STREAM, PIECES]])
    given, piped = rng.choice([([prompt], ""), ([prompt], ""), ([], prompt), ([prompt], "And this"), (["-"], prompt)])
    case.steps.append({"launch": ["-p", *given, *output, *case.flags(PERMISSION_FLAGS, OTHER_FLAGS)], "send": piped})
    case.steps.append(FINISH)


def conversation(case: Case) -> None:
    rng = case.draw("conversation")
    case.answers["can_use_tool"] = rng.choices(DECISIONS, k=5)
    case.connect(*case.flags(PERMISSION_FLAGS, OTHER_FLAGS))
    for _ in range(rng.randint(1, 3)):
        for request in rng.sample(CONTROLS, rng.randint(0, 3)):
            case.control(request)
        case.say(case.turn(*case.work(), *case.words()))
        case.steps.append(RESULT)
    case.steps.append(FINISH)


def failure(case: Case) -> None:
    case.answers["can_use_tool"] = [ALLOW]
    case.connect(*case.flags([["--model", "sonnet"], ["--model", "haiku"], ["--model", "fable"]]))
    case.say(case.turn(*([{"shell": "make"}] if case.draw.chance("failure", 0.3) else []), *case.mishap()))
    case.steps.append(RESULT)
    if case.draw.chance("failure", 0.5):
        case.say(case.turn({"say": "Better"}))
        case.steps.append(RESULT)
    case.steps.append(FINISH)


def hooks(case: Case) -> None:
    rng = case.draw("hooks")
    events = rng.sample(list(HOOKS), 3)
    case.answers = {"can_use_tool": [ALLOW], **{event: [*rng.choices(HOOKS[event], k=2), {}] for event in events}}
    matcher = rng.choice([None, "Bash", "Read|Write"])
    declared = {
        it: [{"hookCallbackIds": [it], **({"matcher": matcher} if matcher and "Use" in it else {})}] for it in events
    }
    case.connect(hooks=declared)
    for _ in range(2):
        case.say(case.turn({"shell": rng.choice(COMMANDS[:5])}, *case.work(), *case.words()))
        case.steps.append(RESULT)
    case.steps.append(FINISH)


def disturbance(case: Case) -> None:
    """The turn is held at some point, and the host does something then."""
    rng, delta = case.draw("disturbance"), {"until": {"event": {"type": "content_block_delta"}}}
    holds: list[tuple[list[Json], list[Json]]] = [
        ([{"say": "So far"}, "stall"], [delta]),
        ([{"think": "Hm"}, "stall"], [delta]),
        ([{"fail": {"status": 429, "retry-after": "30s"}}], [{"until": {"subtype": "api_retry"}}]),
        *[([{"shell": "make"}, {"say": "Done"}], [ASKED])] * 2,
        ([{"parallel": [{"read": "../outside.txt"}, {"read": "../further.txt"}]}, {"say": "Done"}], [ASKED, ASKED]),
    ]
    acts, waits = rng.choice(holds)
    case.answers["can_use_tool"] = [None]
    case.connect(PIECES)
    case.say(case.turn(*acts))
    case.steps += [*waits, {"pause": 0.1}]
    waiting = [case.say(case.turn({"say": "Next"})) for _ in range(rng.choice([0, 0, 1, 2]))]
    case.steps.append({"pause": 0.1})
    if waiting and "uuid" in waiting[0] and rng.random() < 0.3:
        case.control({"subtype": "cancel_async_message", "message_uuid": waiting[0]["uuid"]})
    match rng.choice(["interrupt", "interrupt", "cancel", "now", "signal", *["close"] * 3 * (ASKED in waits)]):
        case "interrupt" | "cancel" as how:
            case.control({"subtype": "interrupt", "cancel_queued": how == "cancel"})
        case "now" if not waiting and ASKED not in waits:
            case.say(case.turn({"say": "At once"}), priority="now")
        case "signal" if not waiting and ASKED not in waits:
            case.steps += [{"signal": rng.choice([2, 15])}, {"until": "the end"}]
        case "close":
            pass
        case _:
            case.control({"subtype": "interrupt"})
    case.steps.append(FINISH)


def resumption(case: Case) -> None:
    rng = case.draw("resumption")
    case.turns, case.more = [{"say": f"Turn {number}"} for number in range(1, 5)], {"transcripts": True}
    case.run("-p", "first", *STREAM, "--name", "A title")
    if rng.random() < 0.3:
        # Two launches resume it at once, and a third goes on from only one of them.
        case.turns = ["echo"] * 4
        for _ in range(2):
            case.launch(*SDK, "--resume", "$session")
            case.control({"subtype": "initialize"})
        for back, prompt in rng.sample([(-1, "left"), (-2, "right")], 2):
            case.say(prompt)
            case.steps[-1] |= {"to": back, **RESULT}
            case.steps.append({"to": back, **FINISH})
    else:
        ways = ["--continue", "--resume $session", "--resume $session --fork-session", "--session-id $session"]
        ways += [f"-c --fork-session --session-id {NO_SESSION}", f"-r $session --resume-session-at {NO_SESSION}"]
        case.run("-p", "second", *STREAM, *rng.choice([*(way.split() for way in ways), ["--resume", "A title"]]))
    case.run("-p", "third", *STREAM, "--continue")


def compaction(case: Case) -> None:
    rng = case.draw("compaction")
    case.connect()
    ways: list[list[Json]] = [["compact", {"shell": "true"}], ["compact"], ["overflow"]]
    first = case.turn(*rng.choice([[], [], *ways]), {"say": "First"})
    middle = rng.choice(["/compact", "/clear", *[case.turn(*rng.choice(ways), {"say": "Second"})] * 2])
    for prompt in (first, middle, case.turn({"say": "Third"})):
        case.say(prompt)
        case.steps.append(RESULT)
    case.steps.append(FINISH)


def feature(case: Case) -> None:
    rng, done = case.draw("feature"), {"say": "Done"}
    case.answers["can_use_tool"] = [ALLOW]
    match rng.choice(["schema", "mcp", "background", "attachment", "question", "edit", "plan", "budget", "fallback"]):
        case "schema":
            case.connect("--json-schema", json.dumps(SCHEMA))
            tries: Json = rng.choice([[{"n": 1}], [{"n": "one"}, {"m": 1}, {"n": 2}], [{}] * 5, []])
            case.say(case.turn(*(call("StructuredOutput", **given) for given in tries), done))
        case "mcp":
            found = {"content": [{"type": "text", "text": "A note"}]}
            case.answers["tools/call"] = [rng.choice([found, {**found, "isError": True}, {"error": "It threw"}])]
            case.connect(*case.flags([["--allowedTools", "mcp__notes"]]), sdkMcpServers=["notes"])
            case.say(case.turn(call("mcp__notes__find", query="kettle"), done))
            case.steps.append(RESULT)
            case.control({"subtype": "mcp_status"})
        case "background":
            case.connect()
            command = rng.choice(["sleep 1", "sleep 1; false", "sleep 30"])
            case.say(case.turn({"background": command}, done))
            case.steps.append(RESULT)
            if command == "sleep 30":
                case.control({"subtype": "interrupt"})
            else:
                case.steps.append(RESULT)
        case "attachment":
            case.connect()
            image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
            case.say(rng.sample([image, {"type": "text", "text": case.turn("list-attachments")}], 2))
        case "question":
            options = [{"label": label, "description": label} for label in ("Yes", "No")]
            questions = [{"question": "Go on?", "header": "Question", "options": options, "multiSelect": False}]
            answered = {"questions": questions, "answers": {"Go on?": "Yes"}}
            case.answers["can_use_tool"] = [{**ALLOW, "updatedInput": answered}]
            case.connect(*case.flags([["--dangerously-skip-permissions"]]))
            case.say(case.turn({"ask": "Go on?"}, "echo-result"))
        case "edit":
            edit = call(
                "Edit", file_path="notes.txt", old_string=rng.choice(["two", "six"]), new_string="2", replace_all=False
            )
            case.connect(*case.flags([["--permission-mode", "acceptEdits"]]))
            case.say(
                case.turn(
                    {"read": "notes.txt"}, rng.choice([edit, {"write": {"path": "notes.txt", "text": "3"}}]), done
                )
            )
        case "plan":
            case.connect(*case.flags([["--permission-mode", "plan"]]))
            case.say(case.turn(call("ExitPlanMode"), done))
        case "budget":
            case.connect("--max-budget-usd", rng.choice(["0.0001", "1"]))
            case.say(case.turn(done))
        case _:
            case.connect("--fallback-model", "sonnet")
            case.say(case.turn({"fail": {"status": rng.choice([500, 429]), "times": 1}}, done))
    if case.steps[-1].get("send", {}).get("type") == "user":
        case.steps.append(RESULT)
    case.steps.append(FINISH)


def oddity(case: Case) -> None:
    """What few hosts and models do."""
    rng, done = case.draw("oddity"), {"say": "Done"}
    case.answers["can_use_tool"], case.env["CLAUDE_CODE_MAX_RETRIES"] = [ALLOW], "1"
    case.connect()
    for way in rng.sample(["move", "sign in", "request", "prompt", "call", "subagent"], 3):
        match way:
            case "move":
                path = rng.choice(["/usr", "/usr", "none", "notes.txt", ".", ""])
                vouching: Json = rng.choice([{}, {"trust_accepted": True}, *[VOUCHING] * 3])
                case.control({"subtype": "set_cwd", "path": path, **vouching})
                case.say(case.turn({"shell": "pwd"}, done))
                case.steps.append(RESULT)
                break
            case "sign in":
                for step in ("authenticate", "oauth_callback", "oauth_wait_for_completion"):
                    case.control({"subtype": f"claude_{step}", "authorizationCode": "made-up", "state": "made-up"})
                continue
            case "request":
                case.control(rng.choice(RARE_CONTROLS))
                continue
            case "prompt":
                case.say(rng.choice(["  ", f"<task>{case.turn('echo')}</task>"]))
            case "call":
                case.say(case.turn(rng.choice(RARE_CALLS), done))
            case _:
                inner = {"subagent": {"prompt": "Inner job", "do": [done]}}
                acts = [rng.choice([inner, {"fail": 500}, {"ask": "Go on?"}]), {"say": "Found"}]
                case.say(case.turn({"subagent": {"prompt": "Outer job", "do": acts}}, done))
        case.steps.append(RESULT)
    case.steps.append(FINISH)


KINDS = [
    *(conversation, failure, refusal, disturbance, one_shot, feature, hooks, resumption, conversation, failure),
    *(compaction, disturbance, one_shot, feature, conversation, failure, refusal, feature, login, conversation),
]
"""Taken in turn, so that a few seeds in a row make a fair sample."""


def generate(draw: Draw) -> Json:
    case = Case(draw)
    (oddity if draw.chance("kind", 0.1) else KINDS[draw.seed % len(KINDS)])(case)
    parts = {"env": case.env, "files": case.files, "answers": case.answers, "steps": case.steps}
    return {"script": {"turns": case.turns}, **parts, **case.more}
