format: 1
id: ACP-CONFIG-2
summary: Setting an option answers with all options, and the new value.
level: must
rests-on: ACP v1, Session Config Options, "Setting a Config Option"
harm: The other selectors vanish, or the choice springs back.
covers: [ACP-CONFIG-002]
after: connected
broken-by: { on: { reply-to: { method: session/set_config_option } }, do: { remove: /result/configOptions/1 } }
steps:
  - new-session
  - pick-another-value: $created
  # A new value may hide another option, so all of them are due only while nothing has changed.
  - call: { session/set_config_option: { sessionId: $session, configId: $option, value: $current } }
    ok: { configOptions: { $save: after } }
  - for-each:
      value: $created.configOptions
      var: before
      steps: [ { assert: { value: $after, is: { $contains: { id: $before.id } } } } ]
  - call: { session/set_config_option: { sessionId: $session, configId: $option, value: $other }, as: change }
  - answered: change
  - require: { events: { reply: { id: change, error: $any } }, is: [], else: the agent refused the other value }
  - expect: { result: change, ok: { configOptions: { $contains: { id: $option, currentValue: $other } } } }
