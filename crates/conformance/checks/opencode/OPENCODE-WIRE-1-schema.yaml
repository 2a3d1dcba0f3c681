format: 1
id: OPENCODE-WIRE-1
summary: Every answer and event fits the server's OpenAPI document, in every check.
level: must
rests-on: The OpenAPI document at /doc, or that of OpenCode 1.19.5 if the server has none
harm: A host built on the typed SDK reads a field that is not there.
after: serving
everywhere: { violation: { rule: schema } }
broken-by:
  on: { provider: { event: { type: message.updated } } }
  do: { remove: /event/properties/info/time }
steps:
  - open
  - prompt
  - idle
