format: 1
id: CODEX-WIRE-2
summary: Every message fits the provider's schema, in every check.
level: must
rests-on: The app-server schema, as the provider's own `generate-json-schema` writes it, or else as Codex 0.177.3 does
harm: A host with generated types rejects the message, so a request fails or an event is lost.
after: connected
everywhere: { violation: { rule: schema } }
broken-by: { on: { provider: { method: turn/started } }, do: { remove: /params/threadId } }
steps:
  - new-thread
  - whole-turn
