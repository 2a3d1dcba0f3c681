format: 1
id: CODEX-RESUME-2
summary: A thread that has a name but has had no turn can be resumed by a new process.
level: should
rests-on: Hosts that name a new thread to make it last, since Codex 0.177.3 stores no other before its first turn
harm: A restart before the first prompt leaves the host with an id that never works again.
after: connected
alone: true
broken-by: { on: { host: { method: thread/resume } }, do: { set: { /params/threadId: 00000000-0000-7000-8000-00000000dead } } }
steps:
  - new-thread
  - call: { thread/name/set: { threadId: $thread, name: Kept } }
  - stop
  - connect
  - resume
