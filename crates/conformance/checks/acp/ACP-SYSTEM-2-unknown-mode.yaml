format: 1
id: ACP-SYSTEM-2
summary: A system prompt in a mode that the agent does not know is refused.
level: must
rests-on: 'The ACP v1 schema, SystemPrompt: `mode`'
harm: The session runs without the instructions that the host believes it has.
covers: [ACP-SYSPROMPT-002]
after: connected
broken-by: { on: { host: { params: { systemPrompt: $any } } }, do: { remove: /params/systemPrompt } }
steps:
  - refuses-system-prompt: { mode: _sessim, content: [ { type: text, text: Be brief } ] }
