format: 1
id: CODEX-RESUME-4
summary: A half-written last record in the rollout costs no other record, before or after it.
level: should
rests-on: A crash or a full disk during an append
harm: After a crash the thread cannot be resumed, or a later turn is missing from it.
after: connected
alone: true
broken-by: { on: { reply-to: { method: thread/resume } }, do: { patch: { result: null, error: { code: -32603, message: invalid JSON in the rollout } } } }
steps:
  - call: { thread/start: { cwd: $workspace } }
    ok: { $and: [ { thread: { id: { $save: thread } } }, { $save: started } ] }
  - require: { value: $started, is: { thread: { path: { $type: string } } }, else: the provider names no rollout file }
  - begin: { text: The word is heron }
  - ends
  - stop
  - write: { file: $started.thread.path, append: true, text: '{"timestamp":"2026-01-01T00:00:00.000Z","type":"resp' }
  - connect
  - resume
  - begin: { text: The other is otter }
  - ends
  - stop
  - connect
  - resume
  - begin: { text: Which words }
  - heard: { when: Which words, text: heron }
  - heard: { when: Which words, text: otter }
