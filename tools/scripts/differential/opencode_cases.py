"""Generates the cases for OpenCode 1: a model script, settings, and what a host does or types."""

from random import Random

from targets import Json

from .cases import Draw

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC"
TEXT = {"type": "text", "text": "a"}
TODOS = [{"content": "Look", "status": "pending", "priority": "high"}]
SCHEMA = {"type": "json_schema", "schema": {"type": "object", "properties": {"n": {"type": "number"}}}}

SAYINGS: list[Json] = [
    {"say": "Hello"},
    {"say": "Grüße 🌍\n\ndata: x"},
    {"think": "Let me see"},
    {"stream": {"text": "in pieces", "chunk": 4}},
]
SHELLS = ["echo one", "echo two && true", "exit 3", "touch made.txt", "make --version >/dev/null; true"]
CALLS: list[Json] = [
    {"read": "notes.txt"},
    {"read": "absent.md"},
    {"read": "secrets.env"},
    {"write": {"path": "new/file.txt", "text": "one\ntwo\n"}},
    {"background": "true"},
    {"ask": "Go on?"},
    {"ask": {"question": "Which?", "options": ["A", "B", "C"]}},
    {"call": {"name": "zap", "input": {"a": 1}}},
    {"call": {"name": "bash", "input": {}}},
    {"call": {"name": "todowrite", "input": {"todos": TODOS}}},
]
FAILURES: list[Json] = [
    *({"fail": status} for status in (400, 401, 403, 404, 408, 429, 500, 529)),
    *({"fail": {"status": status, "times": times}} for status, times in ((429, 1), (500, 2), (503, 1), (409, 1))),
    {"fail": {"status": 400, "message": "Rate limit reached", "times": 1}},
    {"fail": {"status": 529, "message": "Overloaded", "times": 1, "retry-after": "30ms"}},
]
PERMISSIONS: list[Json] = [
    {},
    {"bash": "ask"},
    {"bash": "ask", "edit": "ask", "task": "ask"},
    {"*": "ask"},
    {"bash": {"*": "ask", "echo *": "allow", "touch *": "deny"}},
    {"bash": "deny", "edit": "deny"},
]
OPTIONS: list[Json] = [
    {"agent": "plan"},
    {"agent": "reviewer"},
    {"model": {"providerID": "fake", "modelID": "other-model"}},
    {"variant": "high", "system": "Be brief"},
    {"tools": {"bash": False}},
    {"messageID": "msg_{session}_{turn}"},
]
PARTS: list[Json] = [
    {"type": "file", "mime": "text/plain", "filename": "a.txt", "url": "data:text/plain;base64,aGk="},
    {"type": "file", "mime": "image/png", "filename": "a.png", "url": f"data:image/png;base64,{PNG}"},
    {"type": "file", "mime": "text/plain", "filename": "notes.txt", "url": "file://{workspace}/notes.txt"},
    {"type": "agent", "name": "general"},
    {"type": "text", "text": "Some context", "synthetic": True},
]
BAD_PROMPTS: list[Json] = [
    {},
    "{",
    [],
    {"parts": 1},
    {"parts": [{"type": "x"}]},
    {"parts": [{"type": "text"}]},
    {"parts": [{**TEXT, "id": "x"}]},
    {"parts": [{"type": "file", "url": "x"}]},
    {"parts": [TEXT], "messageID": "x"},
    {"parts": [TEXT], "model": "fake/fake-model"},
    {"parts": [TEXT], "model": {"providerID": "fake"}},
    {"parts": [TEXT], "agent": 1},
    {"parts": [TEXT], "noReply": "yes"},
    {"parts": [TEXT], "tools": {"bash": 1}},
    {"parts": [TEXT], "format": {"type": "x"}},
]
OWN = "/session/{session}"
REQUESTS: list[Json] = [
    *(["GET", OWN + rest] for rest in ("", "/children", "/todo", "/diff", "/message/msg_x", "/message/x")),
    *(
        ["GET", f"{OWN}/message?{query}"]
        for query in ("limit=0", "limit=1", "limit=2", "limit=x", "limit=-1", "before=x")
    ),
    *(["GET", f"/session?{query}"] for query in ("roots=true", "limit=1", "search=FORK", "roots=x")),
    *(["GET", path] for path in ("/session/ses_x", "/session/x", "/session/ses_x/message", "/session/status")),
    *(["GET", path] for path in ("/permission", "/question", "/global/health", "/project/current", "/mcp", "/vcs")),
    *(["GET", path] for path in ("/config", "/config/providers", "/provider", "/agent", "/lsp", "/no/such/path")),
    *(["POST", "/session", body] for body in ({}, {"title": 1}, {"parentID": "{session}", "metadata": {"a": 1}})),
    *(["PATCH", OWN, body] for body in ({"title": "Renamed"}, {"title": 1}, {"time": {"archived": 5}})),
    ["PATCH", OWN, {"permission": [{"permission": "bash", "pattern": "*", "action": "allow"}]}],
    ["POST", f"{OWN}/fork", {}],
    ["POST", f"{OWN}/abort"],
    ["POST", f"{OWN}/summarize", {}],
    ["POST", f"{OWN}/summarize", {"providerID": "fake", "modelID": "fake-model"}],
    ["POST", f"{OWN}/message", {"noReply": True, "parts": [{**TEXT, "unknown": 1}]}],
    ["POST", f"{OWN}/permissions/per_x", {"response": "once"}],
    ["POST", "/session/ses_x/prompt_async", {"parts": [TEXT]}],
    ["DELETE", "/session/ses_x"],
    ["DELETE", OWN + "/message/{last}"],
    *(["POST", "/permission/per_x/reply", body] for body in ({"reply": "once"}, {"reply": "yes"}, {})),
    *(["POST", "/question/que_x/reply", {"answers": answers}] for answers in ([], ["a"])),
    ["POST", "/log", {"service": "host", "level": "info", "message": "m"}],
    ["GET", "/session", None, "wrong password"],
    ["POST", "/session", {}, ""],
]
COMMAND_LINES = [
    "run --format json task0",
    "run task0",
    "--version",
    "run --format json --auto task0",
    "serve --nope",
    "run --thinking --format=json --title Mine task0",
    "auth list",
    "models",
    "run -m fake/unknown --format json task0",
    "run --agent nobody task0",
    "run --session ses_x task0",
    "run --format json task0 ; run -c --format json task1",
    "run task0 -f absent.md",
    "models nobody",
    "serve --port 4567",
    "run --format json --auto < task0",
    "--help",
]


def generate(draw: Draw) -> Json:
    """Every twelfth case is a command line, since the real program takes seconds to start."""
    kind = draw("settings").randrange(len(PERMISSIONS))
    settings = {"folder": f"project{kind}", "permission": PERMISSIONS[kind], "context": 0 if kind == 2 else 200_000}
    if draw.seed % 12 == 5:
        line = COMMAND_LINES[draw.seed // 12 % len(COMMAND_LINES)]
        turns = [{"when": f"task{at}", "do": typed_turn(draw("typed"), has_tools="json" in line)} for at in range(2)]
        return {"script": {"turns": turns}, "settings": settings, "line": line}
    steps: list[Json] = []
    lacks_shell = settings["permission"].get("bash") == "deny"
    turns = [{"when": "queued", "do": [{"say": "The queued answer"}]}]
    for at in range(draw("turns").choice([1, 2, 2, 3])):
        acts, step = turn(draw(f"turn {at}"), f"task{at}")
        lacks_shell |= "tools" in step["prompt"]
        if lacks_shell and step.get("calls") == 3:
            # Three equal calls of a missing tool race with the real server's guard against loops.
            step["calls"], acts[-2]["parallel"] = 2, acts[-2]["parallel"][:2]
        turns.append({"when": f"task{at}", "do": acts})
        steps += [step, *({"request": request(draw("requests"))} for _ in range(draw("count").randrange(4)))]
    session = draw("session").choice([{"title": "A case"}, {"title": "A case"}, {}])
    return {"script": {"turns": turns}, "settings": settings, "session": session, "steps": steps}


def request(random: Random) -> Json:
    if random.random() < 0.2:
        return ["POST", f"{OWN}/{random.choice(['message', 'prompt_async'])}", random.choice(BAD_PROMPTS)]
    return random.choice(REQUESTS)


def call(random: Random) -> Json:
    return {"shell": random.choice(SHELLS)} if random.random() < 0.5 else random.choice(CALLS)


def typed_turn(random: Random, *, has_tools: bool) -> list[Json]:
    ending = random.choice([{"say": "Done"}, "echo", "echo", random.choice(FAILURES[:4])])
    return [random.choice(SAYINGS), call(random), ending] if has_tools else [ending]


def turn(random: Random, key: str) -> tuple[list[Json], Json]:
    """The model's acts, and how the host prompts and reacts."""
    said = random.choices(SAYINGS, k=random.randrange(3))
    step: Json = {
        "prompt": {"parts": [{"type": "text", "text": key}]},
        "path": random.choice(["message", "prompt_async", "prompt_async"]),
        "replies": random.choices(["once", "always", "reject", "feedback"], [5, 1, 2, 2], k=4),
    }
    if random.random() < 0.3:
        step["prompt"] |= random.choice(OPTIONS)
    if random.random() < 0.2:
        step["prompt"]["parts"].insert(0, random.choice(PARTS))
    acts: list[Json] = [*said, {"say": "Done"}]
    kinds = "plain tools tools tools parallel parallel subagent failure failure stop broken compact abort queue other"
    match random.choice(kinds.split()):
        case "tools":
            acts = [*said, *(call(random) for _ in range(random.randint(1, 3))), {"say": "Done"}]
        case "parallel":
            step["calls"] = random.randint(2, 3)
            acts = [
                *said,
                {"parallel": [{"shell": each} for each in random.sample(SHELLS, step["calls"])]},
                "echo-result",
            ]
        case "subagent":
            inner = random.choice([[{"say": "Found it"}], [call(random), {"say": "Looked"}], [{"fail": 400}]])
            acts = [{"subagent": {"prompt": "Look around", "do": inner}}, {"say": "Done"}]
        case "failure":
            acts = [*([call(random)] if random.random() < 0.3 else []), random.choice(FAILURES), {"say": "At last"}]
        case "stop":
            acts = [*said, {"stop": random.choice(["max-tokens", "refusal"])}]
        case "broken":
            ending = random.choice(["cut-off", {"fail": 400}, {"fail": 500}])
            # A reset throws away what the real one has not yet read.
            acts = [{"say": "Half"}, {"wait": "500ms" if ending == "cut-off" else "50ms"}, ending]
            step["abort"] = "retry"
        case "compact":
            acts = [random.choice(["compact", "overflow"]), *([call(random)] if random.random() < 0.5 else []), *acts]
        case "abort":
            moments: list[tuple[str, list[Json]]] = [
                ("delta", [{"say": "Half"}, "stall"]),
                ("retry", [{"fail": {"status": 429, "retry-after": "20s"}}]),
                ("request", [call(random), {"say": "Done"}]),
                ("request", [{"ask": "Go on?"}, {"say": "Done"}]),
            ]
            step["abort"], acts = random.choice(moments)
            step["queues"] = random.random() < 0.4
        case "queue":
            acts, step["queues"] = [{"ask": "Go on?"}, {"say": "Done"}], True
        case "other":
            acts = unusual_prompt(random, step, key) or acts
    return acts, step


def unusual_prompt(random: Random, step: Json, key: str) -> list[Json]:
    """Changes the step, and gives the acts if they matter."""
    match random.choice(["model", "agent", "structure", "subtask", "command"]):
        case "model":
            step["prompt"]["model"], step["is_refused"] = {"providerID": "fake", "modelID": "zzz"}, True
        case "agent":
            step["prompt"]["agent"], step["is_refused"] = "nobody", True
        case "structure":
            step["prompt"]["format"] = SCHEMA
            return random.choice([[], [{"call": {"name": "StructuredOutput", "input": {"n": 1}}}]])
        case "subtask":
            step["prompt"]["parts"] = [{"type": "subtask", "prompt": key, "description": "A look", "agent": "general"}]
        case "command":
            step["prompt"], step["path"] = {"command": "greet", "arguments": key}, "command"
    return []
