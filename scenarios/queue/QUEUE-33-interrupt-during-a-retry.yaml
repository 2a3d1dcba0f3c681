# OpenCode reports no error for an abort that comes while it waits to retry. Its message then looks
# finished.
format: 1
id: QUEUE-33
summary: A turn that is interrupted while OpenCode waits to retry ends as interrupted.
given:
  scripts: { opencode: { otherwise: [{ fail: { status: 429, retry-after: 20s } }] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Hello }
  - expect: { event: { opencode.status: { status: retry } } }
  - interrupt: { session: s }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
