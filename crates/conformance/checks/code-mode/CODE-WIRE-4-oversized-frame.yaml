format: 1
id: CODE-WIRE-4
summary: A length past 64 MiB ends the connection without waiting for a body.
level: should
rests-on: The protocol in the Codex source, its codec
harm: After one damaged length, the host waits for ever and the client with it.
after: opened
alone: true
broken-by: { on: exit, do: hang }
steps:
  - send: { to: provider, raw: { $hex: "01000004" } }
  - exits
