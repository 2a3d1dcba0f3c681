format: 1
id: ACP-MODE-2
summary: Another mode can be set, and an update about it names `currentModeId`.
level: must
rests-on: ACP v1, Session Modes
harm: The mode selector fails.
covers: [ACP-MODES-002]
after: connected
broken-by: { on: { host: { method: session/set_mode } }, do: { set: { /params/modeId: other } } }
steps:
  - new-session
  - require: { value: $created, is: { modes: { currentModeId: { $save: current } } }, else: the session has no modes }
  - require:
      value: $created.modes.availableModes
      is: { $contains: { id: { $and: [ { $not: $current }, { $save: mode } ] } } }
      else: the session has only one mode
  - call: { session/set_mode: { sessionId: $session, modeId: $mode }, as: change }
  - answered: change
  - never: { notice: { params: { update: { sessionUpdate: current_mode_update, currentModeId: $absent } } } }
  - call: { session/set_mode: { sessionId: $session, modeId: $current } }
  # A mode may be barred here, such as one that skips all questions in a folder that is not trusted.
  - require: { events: { reply: { id: change, error: $any } }, is: [], else: the agent refused the other mode }
