# The history showed that a message had started. The stream, which was behind, then brought the idle of the run
# before, and the proxy ended the turn without the answer.
format: 1
id: REG-queue-19
summary: An idle does not end the turn while the stream has yet to show a start that the history has shown.
given:
  settings: { queue: { interrupt_timeout: 1ms } }
  scripts: { opencode: { turns: [{ do: [] }, { do: [{ stop: max-tokens }] }] } }
steps:
  - open-session: { session: s }
  - fault: { by: proxy, before: tcp-read, do: { delay: 2ms } }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second }
  - expect: { event: { notice: { method: turn/ended, params: { status: failed } } } }
