format: 1
id: ACP-OPTIONS-7
summary: The options in the response to `session/new` are the ones that the session has.
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: The host shows one model while the session uses another.
covers: [ACP-OPTIONS-011]
after: full-tour
broken-by:
  - on: { host: { params: { configOptions: [ { value: { $save: wanted } } ] } } }
    do: { remove: /params/configOptions }
  - on: { reply-to: { method: session/new } }
    nth: 2
    do: { set: { /result/configOptions/0/currentValue: { $saved: wanted } } }
steps:
  - needs-options
  - pick-another-value: $offered
  - call: { session/new: { cwd: $workspace, mcpServers: [], configOptions: [ { configId: $option, value: $other } ] } }
    ok: { sessionId: { $save: session }, configOptions: { $save: claimed } }
  - require:
      value: $claimed
      is:
        $contains:
          type: select
          id: { $and: [ { $not: $option }, { $save: second } ] }
          currentValue: { $save: unchanged }
      else: the session has no second option
  - call: { session/set_config_option: { sessionId: $session, configId: $second, value: $unchanged } }
    ok: { configOptions: { $save: actual } }
  - for-each:
      value: $claimed
      var: claim
      steps: [ { assert: { value: $actual, is: { $contains: { id: $claim.id, currentValue: $claim.currentValue } } } } ]
