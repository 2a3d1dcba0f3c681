format: 1
id: ACP-SESSION-8
summary: MCP servers that fail to start do not cost the session.
level: should
rests-on: Hosts that pass on every MCP server in the user's settings
harm: One stale entry in the settings keeps every session from starting.
after: connected
broken-by:
  on: { host: { params: { mcpServers: { $contains: { name: missing } } } } }
  do: { answer: { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32603, message: No such file } } }
steps:
  - allow-everything
  - call:
      session/new:
        cwd: $workspace
        mcpServers:
          - { name: missing, command: "${root}/no-such-server", args: [], env: [] }
          - { name: crashing, command: /bin/sh, args: [-c, exit 1], env: [] }
    ok: { sessionId: { $save: session } }
  - still-works
