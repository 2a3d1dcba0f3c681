format: 1
id: ACP-CLIENT-11
summary: A client that did not ask for boolean options gets none.
level: must
rests-on: ACP v1, Session Config Options, "Boolean Config Options"
harm: An older host fails to parse the response, and with it the session.
covers: [ACP-CONFIG-003]
after: plain-tour
broken-by:
  on: { host: { method: initialize } }
  do: { set: { /params/clientCapabilities: { session: { configOptions: { boolean: {} } } } } }
steps:
  - when:
      value: $agent
      is: { agentCapabilities: { sessionCapabilities: { options: { $type: object } } } }
      steps: [ { call: { session/options: { cwd: $workspace }, as: options } }, { expect: { result: options } } ]
  - when:
      value: $created
      is: { configOptions: { $contains: { type: select, id: { $save: option }, currentValue: { $save: current } } } }
      steps:
        - call: { session/set_config_option: { sessionId: $session, configId: $option, value: $current }, as: set }
        - expect: { result: set }
  - never: { reply: { result: { configOptions: { $contains: { type: boolean } } } } }
  - never: { notice: { params: { update: { configOptions: { $contains: { type: boolean } } } } } }
