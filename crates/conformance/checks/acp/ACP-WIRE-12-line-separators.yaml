format: 1
id: ACP-WIRE-12
summary: U+2028 and U+2029 inside a prompt do not end the message.
level: must
rests-on: 'ACP v1, Transports: only a newline ends a message'
harm: Text pasted from a document makes the prompt vanish, and the turn never ends.
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { truncate: 60 } }
steps:
  - new-session
  - turn: { text: "one\u2028two\u2029three" }
