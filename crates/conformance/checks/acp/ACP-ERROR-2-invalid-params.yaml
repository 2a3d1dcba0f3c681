format: 1
id: ACP-ERROR-2
summary: '`session/new` with no `cwd` gets error -32602.'
level: should
rests-on: JSON-RPC 2.0, section 5.1
harm: A host's own mistake looks like a crash of the agent.
covers: [ACP-ERROR-002]
after: connected
broken-by: { on: { reply-to: { method: session/new } }, do: { patch: { error: { code: -32603 } } } }
steps:
  - call: { session/new: { mcpServers: [] } }
    error: { code: -32602 }
