format: 1
id: CODEX-ERROR-4
summary: Resuming a thread that does not exist is refused.
level: should
rests-on: Hosts that keep thread ids across restarts
harm: The user goes on in an empty conversation, and is not told.
after: connected
broken-by: { on: { host: { method: thread/resume } }, do: { patch: { method: thread/start } } }
steps:
  - call: { thread/resume: { threadId: $unknown } }
    error: $any
