format: 1
id: ACP-WIRE-8
summary: The agent ignores a notification that it does not know.
level: should
rests-on: ACP v1, Extensibility, "Custom Notifications"
harm: A host with an extension of its own cannot use this agent.
covers: [ACP-EXT-002]
after: connected
broken-by: { on: { host: { method: _sessim/note } }, do: { exit: 1 } }
steps:
  - notify: { _sessim/note: { any: thing } }
  - new-session
