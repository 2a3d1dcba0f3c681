format: 1
id: ACP-SYSTEM-3
summary: A system prompt that is not text is refused.
level: must
rests-on: 'The ACP v1 schema, SystemPrompt: `content`'
harm: The session runs without the instructions that the host believes it has.
covers: [ACP-SYSPROMPT-003]
after: connected
broken-by: { on: { host: { params: { systemPrompt: $any } } }, do: { remove: /params/systemPrompt } }
steps:
  - refuses-system-prompt:
      mode: append
      content: [ { type: resource_link, name: rules, uri: "file://${workspace}/rules.md" } ]
