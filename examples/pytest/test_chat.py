import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from chat import Chat, TurnFailed
from fakes import Fakes, Launch

SCRIPTS = Path(__file__).parent.parent / "scripts"


@pytest.fixture
def start():
    # Not `tmp_path`, which can be too long for a socket's name.
    with tempfile.TemporaryDirectory() as root:

        def start(script):
            fakes = Fakes(Path(root), script)
            return fakes, Chat(fakes.bin / "claude", fakes.env)

        yield start


def resumes(fakes):
    commands = [entry["command"] for entry in fakes.journal("claude") if entry.get("event") == "launch"]
    return [any(argument.startswith("--resume") for argument in command) for command in commands]


def test_a_second_prompt_resumes_the_session(start):
    fakes, chat = start({"otherwise": "echo"})
    assert asyncio.run(chat.prompt("one")) == "one"
    session = chat.session_id
    assert asyncio.run(chat.prompt("two")) == "two"
    assert (chat.session_id, resumes(fakes)) == (session, [False, True])


def test_field_21_a_pruned_session_is_resumed_once_and_then_forgotten(start):
    fakes, chat = start(SCRIPTS / "FIELD-21.yaml")
    assert asyncio.run(chat.prompt("Hello")) == "First answer."
    assert asyncio.run(chat.prompt("Still there?")) == "Fresh answer."
    assert resumes(fakes) == [False, True, False]
    assert len(chat.notices) == 1


def test_a_character_that_is_split_between_reads_stays_whole(start):
    _, chat = start({"otherwise": "echo", "faults": {"on": {"provider": "$any"}, "do": {"split": "characters"}}})
    assert asyncio.run(chat.prompt("世界 🌍")) == "世界 🌍"


def test_a_crash_before_the_result_fails_the_turn_and_is_not_retried(start):
    fakes, chat = start({})
    with ThreadPoolExecutor() as pool, fakes.listen() as listener:
        reply = pool.submit(asyncio.run, chat.prompt("Hello"))
        launch = Launch(listener)
        launch.order(faults=[{"on": {"provider": {"type": "result"}}, "do": {"pause": "end"}}], start=True)
        launch.until(lambda report: report.get("event") == "paused")
        launch.order(do={"kill": "KILL"})
        with pytest.raises(TurnFailed):
            reply.result()
    assert resumes(fakes) == [False]
