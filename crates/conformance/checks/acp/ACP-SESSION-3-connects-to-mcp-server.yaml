format: 1
id: ACP-SESSION-3
summary: The agent connects to the MCP server that the client names.
level: should
rests-on: ACP v1, Session Setup, "MCP Servers"
harm: The tools that the user configured are silently missing.
covers: [ACP-SESSION-004]
after: connected
broken-by: { on: { host: { method: session/new } }, do: { set: { /params/mcpServers: [] } } }
steps:
  - call:
      session/new:
        cwd: $workspace
        mcpServers: [ { name: marker, command: $sessim, args: [fake, mcp, "${workspace}/greeted"], env: [] } ]
    ok: { sessionId: { $save: session } }
  - turn
  - expect: { file: workspace/greeted }
