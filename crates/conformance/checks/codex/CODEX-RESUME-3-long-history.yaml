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
  - resume
  - call: { thread/read: { threadId: $thread } }
  - never: { event: { frame: { stream: stdout, size: { $gt: 256KiB } } }, since: resuming, for: 200ms }
