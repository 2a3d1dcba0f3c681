# The abort came before the run began, and the start fell in a gap of the events, so the run went on.
format: 1
id: REG-queue-26
summary: An interrupt is sent again if the history shows a run that it missed.
given:
  scripts: { opencode: { turns: [[stall]], lag: 1ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: hello }
  - tell: { to: opencode, stream: cut }
  - interrupt: { session: s }
  - expect: { event: { opencode.stream: { state: open } } }
  - expect: { event: { opencode.assistant: { error: MessageAbortedError } }, within: 1s }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
