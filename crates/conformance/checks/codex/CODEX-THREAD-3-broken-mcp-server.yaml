format: 1
id: CODEX-THREAD-3
summary: MCP servers that fail to start do not cost the thread.
level: should
rests-on: The app-server README, "MCP server startup events"
harm: One stale entry in the settings keeps every thread from starting.
after: connected
broken-by:
  on: { host: { params: { config: $any } } }
  do: { answer: { id: { $at: /id }, error: { code: -32603, message: No such file } } }
steps:
  - call:
      thread/start:
        cwd: $workspace
        config:
          mcp_servers:
            missing: { command: "${root}/no-such-server" }
            crashing: { command: /bin/sh, args: [-c, exit 1] }
    ok: { thread: { id: { $save: thread } } }
  - whole-turn
