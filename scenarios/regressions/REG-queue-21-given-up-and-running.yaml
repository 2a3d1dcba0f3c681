# OpenCode hung on a prompt until the proxy had given it up and lost the stream. The answer then came, and was not passed on.
format: 1
id: REG-queue-21
summary: The answer to a message that was given up reaches the caller, also if it began during a gap in the stream.
given:
  scripts: { opencode: { turns: [{ do: [{ fail: { status: 429, times: 1 } }, { say: done }] }] } }
steps:
  - open-session: { session: s }
  - hold: { by: opencode, after: file-sync, as: disk }
  - prompt: { session: s, text: first }
  - wait: 1m
  - release: disk
  - expect: { event: { notice: { method: turn/text, params: { text: done } } } }
