# OpenCode acknowledges a prompt before its run begins. An abort in that gap finds nothing to stop, and the
# turn that the user had stopped went ahead.
format: 1
id: QUEUE-22
summary: A prompt that starts after its interrupt is stopped again.
given:
  scripts: { opencode: { lag: 1s, otherwise: [stall] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - interrupt: { session: s }
  - expect: { event: { opencode.abort: { session: $thread } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
  - expect: { event: { opencode.started: { message: msg_A } }, as: started }
  - expect: { event: { opencode.abort: { session: $thread } }, since: started, within: 1ms }
  - expect: { event: { opencode.assistant: { parent: msg_A, error: MessageAbortedError } } }
