# A session's record holds 256 prompts, and an id that had left it was sent a second time.
format: 1
id: SESSION-13
summary: A message id is recognised however many prompts came after it.
given:
  files:
    runtime/store/sessions/s.json:
      json:
        format: 1
        record:
          options: { provider: codex, workspace: $root, env: {} }
          prompts_accepted: 256
          prompts:
            $join: [[{ message: deploy, status: started, turn: U }], { $repeat: [{ message: later, status: unknown }], times: 255 }]
steps:
  - prompt: { session: s, text: One more }
  - expect: { file: runtime/store/sessions/s.json, text: { $not: { $contains: deploy } } }
  - restart: runtime
  - prompt: { session: s, message: deploy, text: Deploy }
    ok: { turn: U, turn_over: true }
  - never: { frame: { json: { params: { clientUserMessageId: deploy } } } }
