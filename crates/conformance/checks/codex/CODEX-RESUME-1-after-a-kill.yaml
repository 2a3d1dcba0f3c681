format: 1
id: CODEX-RESUME-1
summary: After a kill in mid-turn, a new process resumes the thread, idle and with its history.
level: should
rests-on: Hosts that restart a crashed provider
harm: A crash costs the user the conversation, or leaves it busy for good.
after: connected
alone: true
broken-by: { on: { host: { method: thread/resume } }, do: { patch: { method: thread/start } } }
steps:
  - new-thread
  - begin: { text: The word is heron }
  - ends
  - begin: { acts: [stall] }
  - connect
  - resume
  - call: { thread/read: { threadId: $thread } }
    ok: { thread: { status: { type: idle } } }
  - begin: { text: Which word }
  - heard: { when: Which word, text: heron }
  - ends
