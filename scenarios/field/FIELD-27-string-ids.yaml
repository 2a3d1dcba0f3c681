# A provider's request had a UUID for its id. The host read ids as integers and ignored it, so the turn ran to its
# timeout. Another answered the id "1" with the number 1.
format: 1
id: FIELD-27
summary: A provider's request is answered once, under an id of the same type and value.
sweep:
  id: [0b9f6c1e-7a54-4d0e-9c61-5f3d2a8e4b17, "1", 1, 0, 9007199254740991]
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - open-session: { session: s }
  - prompt: { session: s, text: hello }
  - moment: asked
  - send:
      from: proxy
      json: { id: "${id}", method: item/commandExecution/requestApproval, params: { threadId: T, turnId: U, itemId: i } }
  - reply: { callback: provider/request, result: { decision: accept } }
  - expect: { event: &answer { frame: { process: proxy, stream: stdin, json: { result: { decision: accept } } } } }
  - settle
  - expect: { events: *answer, since: asked, are: [{ json: { id: "${id}" } }] }
