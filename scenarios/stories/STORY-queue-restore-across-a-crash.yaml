# Two messages were queued behind a long turn when the runtime died. The user had been told that both were
# accepted.
format: 1
id: STORY-queue-restore
summary: Queued messages survive a crash and run in order after the restore.
given:
  scripts: { opencode: { turns: [{ when: Message A, do: [stall] }], otherwise: [echo] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B, model: fake/large }
    ok: { status: steered }
  - prompt: { session: s, message: C, text: Message C }
    ok: { status: steered }
  - restart: runtime
  - restore: { session: s }
    ok: { thread: $thread }
  # The caller, unsure what became of it, sends one again.
  - prompt: { session: s, message: B, text: Message B, model: fake/large }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect:
      events: { opencode.started: {} }
      are: [{ message: msg_A }, { message: msg_B, parts: 1 }, { message: msg_C, parts: 1 }]
  - expect:
      events: { opencode.prompt: { body: { messageID: msg_B } } }
      each: { body: { model: { modelID: large } } }
  - expect: { file: "runtime/opencode/*/queue/${thread}.json", json: { record: [] } }
