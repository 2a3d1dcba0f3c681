format: 1
id: ACP-WIRE-6
summary: A notification gets no response, whether the agent knows it or not.
level: must
rests-on: JSON-RPC 2.0, section 4.1
harm: The host gets a response to nothing, which some SDKs treat as a broken connection.
covers: [ACP-JSONRPC-003]
after: connected
broken-by:
  on: { host: { method: _sessim/note } }
  do: { answer: { jsonrpc: "2.0", id: null, error: { code: -32601, message: Unknown } } }
steps:
  - new-session
  - moment: sent
  - notify: { session/cancel: { sessionId: $session } }
  - notify: { _sessim/note: {} }
  - notify: { $/cancel_request: { requestId: never-sent } }
  - notify: { mcp/message: { serverId: none, requestId: none, method: notifications/progress } }
  - notify: { mcp/message: {} }
  - never: { event: { frame: { stream: stdout, json: { jsonrpc: $any, method: $absent } } }, since: sent, for: 300ms }
