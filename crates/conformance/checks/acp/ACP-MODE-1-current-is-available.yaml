format: 1
id: ACP-MODE-1
summary: The current mode is one of the available modes.
level: must
rests-on: ACP v1, Session Modes
harm: The mode selector is blank.
covers: [ACP-MODES-001]
after: connected
broken-by: { on: { reply-to: { method: session/new } }, do: { set: { /result/modes/currentModeId: other } } }
steps:
  - new-session
  - require: { value: $created, is: { modes: { $type: object } }, else: the session has no modes }
  - assert: { value: $created.modes.availableModes, is: { $contains: { id: $created.modes.currentModeId } } }
