# A provider waits for ever on a request that is dropped, or answered under another id. An answer past the
# limit must not reach the pipe.
format: 1
id: SESSION-4
summary: A provider's requests reach the caller and are answered under their own ids, within the limit.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  # The reply to turn/start is still owed, and must not hold this back.
  - send: { from: proxy, json: { id: "1", method: item/commandExecution/requestApproval, params: { command: make } } }
  - reply: { callback: provider/request, request: { params: { session: s, params: { command: make } } }, result: { decision: accept } }
  - expect: { event: { frame: { stream: stdin, json: { id: "1", result: { decision: accept } } } } }
  - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U } } } }
  - send: { from: proxy, json: { id: 7, method: item/tool/call, params: {} } }
  - reply: { callback: provider/request, result: { text: { $repeat: x, size: 1MiB } } }
  - expect: { event: { frame: { stream: stdin, json: { id: 7, error: { message: { $contains: limit is 1048576 } } } } } }
  - send: { from: proxy, json: { id: 8, method: item/tool/call, params: { tool: slow } } }
  - expect: { event: { callback: { id: { $save: callback }, params: { params: { tool: slow } } } } }
  - kill: proxy
  - expect: { event: { notice: { method: callback/cancelled, params: { id: "${callback}" } } } }
