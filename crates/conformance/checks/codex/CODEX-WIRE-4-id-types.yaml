format: 1
id: CODEX-WIRE-4
summary: A reply carries its request's id with the same type and value.
level: must
rests-on: 'The app-server schema, RequestId: a string or a 64-bit integer'
harm: The host cannot match the reply, and the request waits for ever.
after: connected
broken-by: { on: { reply-to: { id: "7001" } }, do: { patch: { id: 7001 } } }
steps:
  - for-each:
      value: [0, -1, 9007199254740993, "7001", "a b/é"]
      var: id
      steps:
        - moment: sent
        - send: { to: provider, json: { id: $id, method: thread/start, params: { cwd: $workspace } } }
        - assert: { event: { frame: { stream: stdout, json: { id: $any, method: $absent } } }, since: sent, is: { json: { id: $id } } }
