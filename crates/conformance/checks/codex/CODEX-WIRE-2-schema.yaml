format: 1
id: CODEX-WIRE-2
summary: Every message fits the published schema, in every check.
level: must
rests-on: The output of `codex app-server generate-json-schema`
harm: A host with generated types rejects the message, so a request fails or an event is lost.
after: connected
everywhere: { violation: { rule: schema } }
broken-by: { on: { provider: { method: turn/started } }, do: { remove: /params/threadId } }
steps:
  - new-thread
  - whole-turn
