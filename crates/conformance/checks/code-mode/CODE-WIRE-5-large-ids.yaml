format: 1
id: CODE-WIRE-5
summary: Request ids come back unchanged, up to 53 bits and in any order.
level: must
rests-on: The protocol in the Codex source, RequestId
harm: The client cannot match a reply to its request.
after: opened
alone: true
broken-by: { on: { provider: { id: 9007199254740991 } }, do: { patch: { id: -1 } } }
steps:
  - open: { id: 9007199254740991, session: t }
  - open: { id: 0, session: u }
