# One failed read at the start, and the server that the last runtime left ran on for good.
format: 1
id: REG-sessions-10
summary: What outlived a runtime is stopped once its session's record can be read.
steps:
  - open-session: { session: s }
  - kill: proxy
  - fault: { by: runtime, before: { file-read: "*/sessions/*" }, do: { error: EIO } }
  - restart: runtime
  - expect: { event: { log: { message: a session cannot be loaded } } }
  - expect: { event: { exit: {}, by: opencode }, within: 6s }
