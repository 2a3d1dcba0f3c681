format: 1
id: CLAUDE-WIRE-3
summary: Blank lines and messages of an unknown type are skipped.
level: should
rests-on: FIELD-28
harm: A newer SDK ends the session.
after: connected
alone: true
broken-by: { on: { host: { type: sessim_unknown } }, do: { exit: 1 } }
steps:
  - send: { to: provider, text: "" }
  - send: { to: provider, json: { type: sessim_unknown } }
  - turn: Say something
