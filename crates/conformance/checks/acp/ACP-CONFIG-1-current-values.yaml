format: 1
id: ACP-CONFIG-1
summary: Each option's current value is one that it can have.
level: must
rests-on: 'ACP v1, Session Config Options, "ConfigOption": `currentValue` and `options`'
harm: The option's selector is blank.
covers: [ACP-CONFIG-001]
after: full-tour
broken-by: { on: { reply-to: { method: session/new } }, do: { set: { /result/configOptions/1/currentValue: other } } }
steps:
  - require: { value: $created, is: { configOptions: { $len: { $gt: 0 } } }, else: the session has no options }
  - values-are-valid: $created
