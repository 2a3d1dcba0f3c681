format: 1
id: ACP-CONFIG-3
summary: An option value or a mode that does not exist is answered, and the session goes on.
level: should
rests-on: Hosts that remember a model or a mode that the agent has since dropped
harm: One stale preference ruins the thread.
after: connected
broken-by: { on: { host: { params: { $or: [ { value: _sessim }, { modeId: _sessim } ] } } }, do: { exit: 1 } }
steps:
  - new-session
  - require:
      value: $created
      is: { $or: [ { configOptions: { $contains: { type: select } } }, { modes: { $type: object } } ] }
      else: the session has neither options nor modes
  - when:
      value: $created
      is: { configOptions: { $contains: { type: select, id: { $save: option } } } }
      steps:
        - call: { session/set_config_option: { sessionId: $session, configId: $option, value: _sessim }, as: set-option }
        - answered: set-option
  - when:
      value: $created
      is: { modes: { $type: object } }
      steps: [ { call: { session/set_mode: { sessionId: $session, modeId: _sessim }, as: set-mode } }, { answered: set-mode } ]
  - still-works
