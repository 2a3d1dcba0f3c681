format: 1
id: ACP-SYSTEM-1
summary: A text system prompt can be appended where system prompts are offered.
level: must
rests-on: 'The ACP v1 schema, SystemPrompt: `append` and text are always supported'
harm: A host with instructions of its own cannot start a session.
covers: [ACP-SYSPROMPT-001]
after: connected
broken-by: { on: { host: { method: session/new } }, do: { set: { /params/systemPrompt/mode: other } } }
steps:
  - needs-session-capability: systemPrompt
  - call:
      session/new:
        cwd: $workspace
        mcpServers: []
        systemPrompt: { mode: append, content: [ { type: text, text: Be brief } ] }
    ok: { sessionId: { $type: string } }
