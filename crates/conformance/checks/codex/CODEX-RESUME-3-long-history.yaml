format: 1
id: CODEX-RESUME-3
summary: With `excludeTurns`, the replies to a resume and a read do not grow with the history.
level: must
rests-on: The app-server schema, ThreadResumeParams and ThreadReadParams
harm: The thread cannot be opened once its history has outgrown the host's frame limit.
after: connected
alone: true
broken-by: { on: { host: { method: thread/resume } }, do: { remove: /params/excludeTurns } }
steps:
  - new-thread
  - grow-history
  - stop
  - connect
  - moment: resuming
  - call: { thread/resume: { threadId: $thread, excludeTurns: true }, as: resume }
  - answered: resume
  - require: { events: { reply: { id: resume, error: $any } }, is: [], else: the provider does not take `excludeTurns` }
  - call: { thread/read: { threadId: $thread } }
  - never: { event: { frame: { stream: stdout, size: { $gt: 256KiB } } }, since: resuming, for: 200ms }
