format: 1
id: CODEX-THREAD-2
summary: '`thread/read` shows a thread as active during a turn, and not after it.'
level: should
rests-on: The app-server schema, ThreadStatus
harm: A host that reconnects starts a turn on top of one that is running, or waits for one that is over.
after: connected
broken-by: { on: { reply-to: { method: thread/read } }, do: { set: { /result/thread/status: { type: idle } } } }
steps:
  - new-thread
  - begin: { acts: [ stall, { say: Done } ] }
  - call: { thread/read: { threadId: $thread } }
    ok: { thread: { id: $thread, status: { type: active } } }
  - model: { go: true }
  - ends
  - call: { thread/read: { threadId: $thread } }
    ok: { thread: { status: { type: idle } } }
