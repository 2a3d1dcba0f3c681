# A request was still put to the user after Codex had taken it back in the same write, or had ended its turn.
format: 1
id: SESSION-16
summary: A provider's request is withdrawn when it is resolved or its turn ends.
after: SESSION-12
sweep:
  then:
    - { name: resolved, frame: '{"method":"serverRequest/resolved","params":{"threadId":"T","requestId":7}}' }
    - { name: turn-ends, frame: '{"method":"turn/completed","params":{"threadId":"T","turn":{"id":"U"}}}' }
vars:
  request: '{"id":7,"method":"item/commandExecution/requestApproval","params":{"threadId":"T","turnId":"U"}}'
steps:
  - send: { from: codex, raw: "${request}\n${then.frame}\n" }
  - wait: 1s
  - expect:
      events: [{ callback: { method: provider/request } }, { notice: { method: callback/cancelled } }]
      count: { $or: [0, 2] }
