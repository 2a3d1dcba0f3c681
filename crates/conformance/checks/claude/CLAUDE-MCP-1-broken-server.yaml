format: 1
id: CLAUDE-MCP-1
summary: MCP servers that fail to start do not cost the session.
level: should
rests-on: 'The Agent SDK''s reference, McpServerStatus: `failed`'
harm: One stale entry in the settings keeps every session from starting.
alone: true
broken-by: { on: { host: { type: user } }, do: { exit: 1 } }
steps:
  - write:
      file: mcp.json
      json:
        mcpServers:
          missing: { command: "${root}/no-such-server" }
          crashing: { command: /bin/sh, args: [-c, exit 1] }
  - connect: { args: [--mcp-config, "${root}/mcp.json"] }
  - turn: Say something
