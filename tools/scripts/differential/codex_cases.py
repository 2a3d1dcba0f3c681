"""What the cases for Codex are made of: model turns, a host's requests, and command lines.

In a request or a command line, `$thread`, `$turn`, `$cursor`, `$process` and `$workspace` stand for what
the host has learnt by then.
"""

import shlex

from targets import Json

from .cases import Draw

NOBODY = "00000000-0000-7000-8000-00000000dead"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
TEXTS = ["Done.", "Grüße 🌍", "two\nlines", 'a "quoted" \\ word']
WORDS = [{"type": "text", "text": "And this too"}]
ESCALATED = {"cmd": "true", "sandbox_permissions": "require_escalated", "justification": "It needs the network"}
HOST_TOOL = {"name": "look", "description": "Looks", "inputSchema": {"type": "object"}}
GRANULAR = {"granular": {"sandbox_approval": True, "rules": True, "mcp_elicitations": True}}

CALLS: list[Json] = [
    {"shell": "true"},
    {"shell": "echo one two"},
    {"shell": "exit 3"},
    {"call": {"name": "exec_command", "input": ESCALATED}},
    {"call": {"name": "look", "input": {"at": "the sky"}}},
    {"read": "notes.txt"},
    {"read": "missing.txt"},
    {"ask": "Go on?"},
]
DECISIONS = ["accept", "accept", "acceptForSession", "decline", "cancel", "maybe", "error", "interrupt"]
INTRUSIONS: list[Json] = [
    ["turn/interrupt", {"threadId": "$thread", "turnId": "$turn"}],
    ["turn/interrupt", {"threadId": "$thread", "turnId": "$turn"}],
    ["turn/steer", {"threadId": "$thread", "expectedTurnId": "$turn", "input": WORDS}],
    ["turn/start", {"threadId": "$thread", "input": WORDS}],
]
"""Each ends a stall."""
GLANCES: list[Json] = [
    ["turn/interrupt", {"threadId": "$thread", "turnId": "another"}],
    ["turn/steer", {"threadId": "$thread", "expectedTurnId": "another", "input": WORDS}],
    ["turn/steer", {"threadId": "$thread", "expectedTurnId": "$turn", "input": []}],
    ["turn/start", {"threadId": "$thread", "input": []}],
    ["thread/read", {"threadId": "$thread"}],
]
"""None ends a stall."""
TURN_SETTINGS: list[Json] = [
    {"approvalPolicy": "untrusted"},
    {"approvalPolicy": "never"},
    {"model": "gpt-other", "effort": "high"},
    {"sandboxPolicy": {"type": "workspaceWrite"}},
    {"sandboxPolicy": {"type": "dangerFullAccess"}},
    {"clientUserMessageId": "mine"},
]

ON_A_THREAD: list[Json] = [
    ["thread/read", {}],
    ["thread/read", {"includeTurns": True}],
    ["thread/resume", {"excludeTurns": True}],
    ["thread/name/set", {"name": " Kept "}],
    ["thread/name/set", {"name": " "}],
    ["thread/turns/list", {"itemsView": "full", "sortDirection": "asc"}],
    ["thread/turns/list", {"cursor": "nonsense"}],
    ["thread/items/list", {"turnId": "$turn"}],
    ["thread/goal/get", {}],
    ["thread/goal/set", {"status": "paused"}],
    ["thread/goal/clear", {}],
    ["thread/settings/update", {"effort": "low"}],
    ["thread/backgroundTerminals/list", {}],
    ["turn/interrupt", {"turnId": "$turn"}],
    ["turn/steer", {"expectedTurnId": "$turn", "input": WORDS}],
    ["turn/steer", {"expectedTurnId": "", "input": WORDS}],
]
ERRANDS: list[list[Json]] = [
    [["thread/turns/list", {"limit": 1}], ["thread/turns/list", {"limit": 1, "cursor": "$cursor"}]],
    [["thread/items/list", {"limit": 1}], ["thread/items/list", {"limit": 2, "cursor": "$cursor"}]],
    [["thread/goal/set", {"objective": "Win", "status": "paused"}], ["thread/goal/get", {}], ["thread/goal/clear", {}]],
    [["thread/fork", {"excludeTurns": True}], ["thread/turns/list", {}]],
    [["thread/fork", {}]],
    [["thread/revert", {"beforeTurnId": "$turn"}], ["thread/turns/list", {}]],
    [["thread/archive", {}], ["thread/resume", {}], ["thread/unarchive", {}], ["thread/resume", {}]],
    [["thread/delete", {}], ["thread/read", {}], ["thread/resume", {}]],
    [["thread/unsubscribe", {}], ["thread/unsubscribe", {}], ["thread/resume", {"excludeTurns": True}]],
    [["thread/compact/start", {}]],
    [["review/start", {"target": {"type": "custom", "instructions": "Look closely"}}]],
    [["thread/sample", {"expectedTurnId": "$turn", "prompt": "What next?"}]],
]
"""Each request is about the thread in hand."""
LISTINGS: list[Json] = [
    {},
    {"searchTerm": "task 0"},
    {"searchTerm": "nothing"},
    {"cwd": "$workspace"},
    {"cwd": ["/elsewhere"]},
    {"archived": True},
    {"sourceKinds": ["exec"]},
    {"modelProviders": ["other"]},
    {"modelProviders": [], "sortDirection": "asc"},
    {"cursor": "nonsense"},
]
OTHERS: list[Json] = [
    ["account/read", {}],
    ["account/rateLimits/read", None],
    ["account/login/start", {"type": "apiKey", "apiKey": "made-up-key-0123456789"}],
    ["account/login/cancel", {"loginId": "nonsense"}],
    ["account/login/cancel", {"loginId": NOBODY}],
    ["account/logout", None],
    ["getAuthStatus", {}],
    ["thread/loaded/list", {}],
    ["hooks/list", {}],
    ["permissionProfile/list", {"limit": 2}],
    ["collaborationMode/list", {}],
    ["mcpServerStatus/list", {}],
    ["mcpServer/oauth/login", {"name": "notes"}],
    ["config/mcpServer/reload", None],
    ["config/value/write", {"keyPath": "sandbox_mode", "value": "loose", "mergeStrategy": "replace"}],
    ["config/batchWrite", {"edits": [{"keyPath": "tui.animations", "value": False, "mergeStrategy": "upsert"}]}],
    ["model/list", {"cursor": "nonsense"}],
    ["initialize", {"clientInfo": {"name": "again", "version": "1"}}],
    ["thread/rollback", {}],
    ["thread/start", None],
    ["thread/start", {"modelProvider": "other"}],
    ["thread/start", {"config": {"sandbox_mode": "loose"}}],
    ["thread/start", {"permissions": ":workspace", "sandbox": "read-only"}],
    ["thread/start", {"dynamicTools": [HOST_TOOL | {"name": "two words"}]}],
    ["turn/start", {"threadId": "$thread", "input": [{"type": "image", "url": "http://127.0.0.1:9/a.png"}]}],
    ["turn/start", {"threadId": "$thread", "input": [{"type": "picture"}]}],
    ["turn/start", {"threadId": "$thread", "input": [{"type": "text"}]}],
    ["turn/start", {"input": WORDS}],
]
SPOILABLE: list[Json] = [
    ["thread/start", "sandbox approvalPolicy approvalsReviewer personality ephemeral config"],
    ["thread/list", "limit sortKey sortDirection sourceKinds archived"],
    ["thread/read", "includeTurns"],
    ["thread/turns/list", "itemsView limit"],
    ["turn/start", "input summary approvalPolicy collaborationMode"],
    ["review/start", "target"],
]
WRONG_VALUES: list[Json] = ["nonsense", -1, 1.5, [7]]
"""None fits any of those parameters."""

COMMAND_LINES = """
--version
exec --version
--help
help exec
app-server --help
--bogus
-v
--full-auto
hello
resume --last
-s read-only -a on-request app-server
-s loose app-server
-a untrusted app-server
-s read-only -s read-only app-server
-c nonsense app-server
-c nonsense exec hi
-c sandbox_mode=loose app-server
-c approval_policy=untrusted app-server
-c model_provider=other app-server
--enable nonsense app-server
--enable goals app-server --listen stdio://
--dangerously-bypass-approvals-and-sandbox -a never
app-server --bogus
app-server --version
app-server -s read-only
app-server nonsense
app-server --listen
app-server --listen tcp://x
app-server --listen ws://x
app-server --listen off
app-server --stdio --listen stdio://
exec
exec -
exec hi
exec one two
exec -m
exec -sloose hi
exec -a never hi
exec --full-auto hi
exec --color pink hi
exec --json=1 hi
exec --json --json hi
exec --approve-for-me -s read-only hi
exec -C /nowhere hi
exec -c model=1 hi
exec -c approval_policy=often hi
exec --skip-git-repo-check --output-schema missing.json hi
exec resume --sandbox read-only name
exec resume one two three
exec fork
exec --skip-git-repo-check resume 00000000-0000-7000-8000-00000000dead hi
login status
login status now
login nonsense
login --with-api-key
login --api-key made-up
logout
""".strip().splitlines()
LOGINS: list[Json] = [None, None, {"OPENAI_API_KEY": "made-up-key-0123456789"}, {"OPENAI_API_KEY": "short"}]


def reply(draw: Draw) -> list[Json]:
    text = draw("text").choice(TEXTS)
    said = draw("reply").choice([{"say": text}, {"stream": {"text": text, "chunk": 4}}, "echo"])
    return [{"think": "Let me see."}, said] if draw.chance("thought", 0.2) else [said]


def trouble(draw: Draw) -> list[Json]:
    choose = draw("trouble").choice
    failure: Json = {"status": choose([400, 401, 403, 404, 429, 429, 500, 500, 503, 529])}
    failure |= choose([{}, {"times": 1}, {"times": 2}]) | choose([{}, {}, {"retry-after": "0s"}])
    ending = choose([*[{"fail": failure}] * 5, "cut-off", {"stop": "max-tokens"}, {"stop": "refusal"}, "overflow"])
    return [*choose([[], [], [{"say": "So far"}], [{"shell": "true"}]]), ending, *reply(draw)]


def turn(draw: Draw, number: int, kinds: list[str]) -> tuple[Json, Json]:
    """What the model does, and what the host does meanwhile."""
    choose, kind = draw("turn").choice, draw("kind of turn").choice(kinds)
    kind = "oddity" if draw.chance("oddity", 0.08) else kind
    step: Json = {"prompt": f"task {number}", "decision": choose(DECISIONS), "params": {}}
    acts = reply(draw)
    if kind == "trouble":
        acts, step["decision"] = trouble(draw), "accept"
    elif kind == "tool":
        call = choose([*CALLS, {"write": {"path": f"new{number}.txt", "text": "one\ntwo\n"}}])
        acts = [*choose([[], [{"say": "Let me look."}]]), call, *acts]
    elif kind == "question":
        acts = [{"ask": {"question": "Which?", "options": ["Red", "Blue"]}}, "echo-result"]
        step["params"] = {"collaborationMode": {"mode": "plan", "settings": {"model": "gpt-fake"}}}
    elif kind == "stall":
        acts, step["during"] = [{"say": "So far"}, "stall"], [choose(GLANCES), choose(INTRUSIONS)]
    elif kind == "compact":
        acts, step["decision"] = ["compact", *choose([[], [{"shell": "true"}]]), *acts], "accept"
    elif kind == "subagent":
        acts = [{"subagent": {"prompt": f"errand {number}", "do": [{"wait": "300ms"}, {"say": "Found it."}]}}, *acts]
    elif kind == "parallel":
        acts = [{"parallel": [{"shell": f"exit 1{number}"}, {"shell": f"exit 2{number}"}]}, *acts]
        step |= {"params": {"approvalPolicy": "untrusted"}, "together": 2, "decision": choose(["accept", "decline"])}
    elif kind == "background":
        acts, step["decision"] = [{"background": "sleep 60"}, *acts], "accept"
    elif kind == "oddity":
        step["decision"] = "accept"
        match choose(["tags", "parts", "line", "tier"]):
            case "tags":
                acts, step["prompt"] = ["echo"], f"<task>{step['prompt']}</task>"
            case "parts":
                acts, step["parts"] = ["echo"], WORDS
            case "line":
                acts = [{"shell": choose(["pwd", "false || echo 'a  b'", "echo a && false"])}, *acts]
            case _:
                step["params"] = {"serviceTier": "fast"}
    elif kind == "attachment":
        image = {"type": "image", "url": f"data:image/png;base64,{PIXEL}"}
        acts, step["parts"] = ["list-attachments"], [choose([image, {"type": "localImage", "path": "pixel.png"}])]
    if not step["params"] and draw.chance("turn settings", 0.25):
        step["params"] = choose(TURN_SETTINGS)
    return {"when": step["prompt"], "do": acts}, step | {"kind": kind}


def on_thread(request: Json, thread: str = "$thread") -> Json:
    return {"request": [request[0], {"threadId": thread, **request[1]}]}


def aside(draw: Draw) -> Json:
    """A request that starts nothing, and is often wrong."""
    choose = draw("aside").choice
    method, keys = choose(SPOILABLE)
    sound = {"input": WORDS} if method == "turn/start" else {}
    about_nobody = choose([*ON_A_THREAD, *(errand[0] for errand in ERRANDS)])
    return choose(
        [
            on_thread(choose(ON_A_THREAD)),
            on_thread(about_nobody, choose(["nobody", NOBODY])),
            on_thread([method, sound | {choose(keys.split()): choose(WRONG_VALUES)}]),
            {"request": ["thread/list", choose(LISTINGS)]},
            {"request": choose(OTHERS)},
            {"request": choose(OTHERS)},
        ]
    )


def server_case(draw: Draw) -> Json:
    choose, is_experimental = draw("server").choice, draw.chance("experimental", 0.7)
    kinds = [*["plain", "trouble", "trouble", "tool", "tool", "tool", "stall", "stall"] * 2, "compact", "compact"]
    kinds += ["subagent", "parallel", "attachment", *(["question", "background"] if is_experimental else [])]
    opening: Json = choose([{}, {}, {"sandbox": "workspace-write"}, {"sandbox": "danger-full-access"}])
    opening |= choose([{}, {}, {"approvalPolicy": "untrusted"}, {"approvalPolicy": "never"}, {"cwd": "$workspace"}])
    opening |= {"ephemeral": True} if draw.chance("ephemeral", 0.05) else {}
    experiment: Json = choose(
        [{"dynamicTools": [HOST_TOOL]}, {"dynamicTools": [HOST_TOOL]}, {"approvalPolicy": GRANULAR}]
    )
    steps = [{"request": ["thread/start", opening | experiment]}]
    steps += [] if is_experimental else [{"request": ["thread/start", opening]}]
    turns = []
    for number in range(choose([1, 2, 3])):
        if number and draw.chance("restart", 0.35):
            resume = on_thread(["thread/resume", {"excludeTurns": draw.chance("without turns", 0.6)}])
            steps += [{"restart": choose(["close", "TERM"])}, resume]
        scripted, step = turn(draw, number, kinds)
        turns.append(scripted)
        steps.append(step)
        if step["kind"] == "background":
            steps.append(on_thread(["thread/backgroundTerminals/list", {}]))
            steps.append(on_thread(["thread/backgroundTerminals/terminate", {"processId": "$process"}]))
        steps += [aside(draw) for _ in range(choose([1, 2, 3]))]
    if draw.chance("errand", 0.6):
        steps += [on_thread(request) for request in choose(ERRANDS)]
    early = [{"request": choose(OTHERS[:3])}] if draw.chance("early request", 0.15) else []
    return {"script": {"turns": turns}, "experimental": is_experimental, "early": early, "steps": steps}


def exec_case(draw: Draw) -> Json:
    choose, turns, runs = draw("exec").choice, [], []
    for number in range(choose([1, 2])):
        scripted, step = turn(draw, number, ["plain", "trouble", "trouble", "tool", "tool", "compact", "subagent"])
        flags = choose(["--json", "--json", "--experimental-json -o last.txt", "", "-o last.txt"])
        flags += choose(["", "", " -s workspace-write", " -c approval_policy=never", " -m gpt-other", " --yolo"])
        earlier = choose(["resume --last", "resume $thread", "fork $thread"]) if number else ""
        prompt = shlex.quote(step["prompt"])
        operand, piped = choose([(prompt, ""), (prompt, "more\n"), ("-", step["prompt"])])
        turns.append(scripted)
        runs.append({"line": f"exec --skip-git-repo-check {flags} {earlier} {operand}", "stdin": piped})
    return {"script": {"turns": turns}, "runs": runs}


def lines_case(draw: Draw) -> Json:
    runs = [{"line": line, "stdin": ""} for line in draw("lines").sample(COMMAND_LINES, 7)]
    if draw.chance("sign in", 0.3):
        runs += [
            {"line": "login --with-api-key", "stdin": "made-up-other-key\n"},
            {"line": "login status", "stdin": ""},
        ]
    return {"script": {}, "runs": runs}
