"""One prompt through the Python claude-agent-sdk: python claude.py PROMPT CLAUDE"""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, PermissionResultAllow, ResultMessage


async def allow(*_: object) -> PermissionResultAllow:
    return PermissionResultAllow()


async def main(prompt: str, claude: str) -> str:
    options = ClaudeAgentOptions(cli_path=claude, include_partial_messages=True, can_use_tool=allow)
    async with ClaudeSDKClient(options) as client:
        await client.query(prompt)
        results = [message async for message in client.receive_response() if isinstance(message, ResultMessage)]
    if not results or results[0].is_error:
        sys.exit("the turn failed")
    return results[0].result or ""


print(asyncio.run(main(*sys.argv[1:])))
