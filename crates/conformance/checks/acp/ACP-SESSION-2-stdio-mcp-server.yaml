format: 1
id: ACP-SESSION-2
summary: A session can be opened with a stdio MCP server.
level: must
rests-on: ACP v1, Session Setup, "Stdio Transport"
harm: A user with any MCP server configured cannot start a session.
covers: [ACP-SESSION-003]
after: connected
broken-by:
  on: { host: { method: session/new } }
  do: { answer: { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32602, message: No MCP } } }
steps:
  - call:
      session/new: { cwd: $workspace, mcpServers: [ { name: stub, command: $sessim, args: [fake, mcp], env: [] } ] }
    ok: { sessionId: { $type: string } }
