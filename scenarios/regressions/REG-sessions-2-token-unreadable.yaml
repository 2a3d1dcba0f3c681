# A stop took a process whose environment it could not read for another user's, and left it running.
format: 1
id: REG-sessions-2
summary: A stop looks again for a detached helper whose token could not be read.
steps:
  - open-session: { session: s, provider: codex }
  - tell: { leave-child: session, to: codex }
  - fault: { by: runtime, before: process-env, times: 3, do: { error: EMFILE } }
  - stop-session: { session: s }
