format: 1
id: OPENCODE-MCP-1
summary: An MCP server that fails to start does not cost the session.
level: should
rests-on: The OpenAPI document at /doc, mcp.add and MCPStatusFailed
harm: One stale entry in the settings fails every turn.
after: serving
alone: true
broken-by:
  on: { reply-to: { method: POST, path: { $ends: /message } } }
  after: { host: { path: /mcp } }
  do: { set: { /status: 500 } }
steps:
  - new-session
  - http: { post: /mcp, json: { name: missing, config: { type: local, command: ["${root}/no-such-server"] } } }
  - turn-with: { type: text, text: Hello }
