# The proxy had given B up, and could not record that, so it had not said so. When B came again it took it,
# then reported it undelivered, and ran it.
format: 1
id: REG-queue-10
summary: A message that is sent again before its loss was reported runs, and is not reported.
vars:
  b: { threadId: $thread, clientUserMessageId: B, input: [{ type: text, text: B }] }
given:
  scripts: { opencode: { turns: [[stall]] } }
steps:
  - start: { program: proxy, as: p, args: [--dir, threads] }
  - send: { to: p, json: { id: 1, method: initialize, params: {} } }
  - send: { to: p, json: { id: 2, method: thread/start, params: {} } }
  - expect: { event: { frame: { stream: stdout, json: { id: 2, result: { thread: { id: { $save: thread } } } } } } }
  - send: { to: p, json: { id: 3, method: turn/start, params: { threadId: $thread, input: [{ type: text, text: A }] } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 3, result: { turn: { id: { $save: turn } } } } } } }
  - send: { to: p, json: { id: 4, method: turn/start, params: $b } }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - fault: { by: proxy, before: file-write, times: always, do: { error: ENOSPC } }
  - send: { to: p, json: { id: 5, method: turn/interrupt, params: { threadId: $thread, turnId: $turn } } }
  - expect: { event: { frame: { json: { method: turn/completed } } } }
  # B must come again after the last event of the abort, and before the proxy tries its record again.
  - wait: 10ms
  - heal
  - send: { to: p, json: { id: 6, method: turn/start, params: $b } }
  - expect: { event: { opencode.started: { message: msg_B } } }
  - never: { event: { frame: { json: { method: message/undelivered } } }, since: start, for: 2s }
