format: 1
id: ACP-OPTIONS-6
summary: An initial option that cannot be applied is passed over.
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: A remembered model that no longer exists keeps every new session from starting.
covers: [ACP-OPTIONS-006]
after: full-tour
broken-by:
  on: { reply-to: { params: { configOptions: $any } } }
  do: { set: { /result/configOptions/0/currentValue: _sessim } }
steps:
  - needs-options
  - for-each:
      value:
        - { configId: _sessim, value: x }
        - { configId: $option, value: _sessim }
        - { configId: $option, type: boolean, value: true }
      var: entry
      steps:
        - set-up-with: { entries: [ $entry ], is: { result: { $and: [ { sessionId: $any }, { $save: settings } ] } } }
        - values-are-valid: $settings
