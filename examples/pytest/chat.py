"""A small host on the Claude Agent SDK: a conversation that is resumed for each prompt."""

from dataclasses import dataclass, field
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query


class TurnFailed(Exception):
    pass


@dataclass
class Chat:
    claude: Path
    env: dict[str, str]
    session_id: str | None = None
    notices: list[str] = field(default_factory=list)

    async def prompt(self, text: str) -> str:
        try:
            return await self._run(text)
        except TurnFailed as failure:
            if self.session_id is None or "No conversation found" not in str(failure):
                raise
        self.notices.append("The earlier conversation is gone, so this is a new one.")
        self.session_id = None
        return await self._run(text)

    async def _run(self, text: str) -> str:
        stderr: list[str] = []
        options = ClaudeAgentOptions(cli_path=self.claude, env=self.env, resume=self.session_id, stderr=stderr.append)
        try:
            results = [m async for m in query(prompt=text, options=options) if isinstance(m, ResultMessage)]
        except Exception as error:
            raise TurnFailed(" ".join([str(error), *stderr])) from error
        if not results or results[-1].is_error:
            raise TurnFailed("the turn ended with no reply")
        self.session_id = results[-1].session_id
        return results[-1].result or ""
