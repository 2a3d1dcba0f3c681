format: 1
id: ACP-OPTIONS-5
summary: Two initial values for one option get error -32602.
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: Which value the session has is anybody's guess.
covers: [ACP-OPTIONS-005]
after: connected
broken-by: { on: { host: { method: session/new } }, do: { remove: /params/configOptions/1 } }
steps:
  - needs-options
  - set-up-with:
      entries: [ { configId: $option, value: $current }, { configId: $option, value: $current } ]
      is: { error: { code: -32602 } }
