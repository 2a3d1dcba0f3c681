format: 1
id: ACP-WIRE-13
summary: The agent goes on serving after a line that is not JSON, and after a blank one.
level: should
rests-on: JSON-RPC 2.0, section 5.1; ACP leaves it open
harm: One stray byte from a wrapper script ends every session.
covers: [ACP-INFO-PARSE-001]
after: connected
broken-by: { on: { host: this is not JSON }, do: { exit: 1 } }
steps:
  - send: { to: provider, raw: "this is not JSON\n\n" }
  - new-session
