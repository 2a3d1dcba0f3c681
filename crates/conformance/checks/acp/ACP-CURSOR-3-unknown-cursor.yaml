format: 1
id: ACP-CURSOR-3
summary: A fork from a cursor that the agent never gave gets error -32602.
level: should
rests-on: A draft of ACP v1, Prompt Turn. A client may not send one
harm: A host with a stale cursor gets a fork of the whole session and takes it for a partial one.
covers: [ACP-CURSOR-003]
after: full-tour
broken-by: { on: { host: { method: session/fork } }, do: { remove: /params/cursorId } }
steps:
  - needs-session-capability: fork
  - needs-update: cursor_update
  - call: { session/fork: { sessionId: $session, cwd: $workspace, mcpServers: [], cursorId: never-given } }
    error: { code: -32602 }
