format: 1
id: CLAUDE-CONTROL-3
summary: A permission mode that does not exist is answered, and the session goes on.
level: should
rests-on: Hosts that remember a mode that the provider has since dropped
harm: One stale preference ends the session.
after: connected
alone: true
broken-by: { on: { host: { request: { subtype: set_permission_mode } } }, do: { exit: 1 } }
steps:
  - control: { id: mode, request: { subtype: set_permission_mode, mode: sessim }, is: $any }
  - turn: Say something
