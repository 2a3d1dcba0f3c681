format: 1
id: CODEX-WIRE-5
summary: The provider goes on serving after a line that is not JSON, a blank one and an unknown notification.
level: should
rests-on: What Codex 0.177.3 does, and hosts that are started through wrapper scripts
harm: One stray byte ends every thread.
after: connected
broken-by: { on: { host: this is not JSON }, do: { exit: 1 } }
steps:
  - send: { to: provider, raw: "this is not JSON\n\n" }
  - notify: { sessim/unknown: {} }
  - new-thread
