format: 1
id: ACP-ERROR-4
summary: Loading a session that does not exist gets an error.
level: should
rests-on: Hosts that keep session ids longer than the agent keeps sessions
harm: The host takes an empty session for the user's old one.
after: connected
broken-by: { on: { reply-to: { method: session/load } }, do: { patch: { error: null, result: {} } } }
steps:
  - needs-load
  - call: { session/load: { sessionId: $unknown, cwd: $workspace, mcpServers: [] } }
    error: { code: { $type: number } }
