format: 1
id: ACP-CANCEL-12
summary: After a cancel during a permission request, each tool call that the model is shown has a result.
level: should
rests-on: The Anthropic and OpenAI APIs, which refuse a call that has no result
harm: After one Stop, the model refuses every later turn of the thread.
after: connected
broken-by: { on: { host: { method: session/prompt } }, nth: 2, do: { set: { /params/sessionId: gone } } }
steps:
  - begin-asking
  - cancel-the-question
  - expect: { result: prompt }
  - allow-everything
  - wait: 200ms
  - moment: cancelled
  - turn: { text: Go on }
  - for-each:
      events: { model.request: { prompt: { $contains: Go on }, messages: { $contains: { call: { id: { $save: call } } } } } }
      since: cancelled
      take: /messages
      var: shown
      steps: [ { assert: { value: $shown, is: { $contains: { result: { id: $call } } } } } ]
