# A prompt that was repeated after a crash got its old turn id, and the caller waited for that turn to end.
format: 1
id: SESSION-10
summary: A repeated prompt is not sent again, and its answer says whether its turn is over.
given:
  scripts: { codex: { otherwise: [stall] } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, message: A, text: hello }
    ok: { turn: { $save: turn } }
  - prompt: { session: s, message: A, text: hello }
    ok: { status: started, turn: $turn, turn_over: false }
  - kill: runtime
  - restart: runtime
  - prompt: { session: s, message: A, text: hello }
    ok: { status: started, turn: $turn, turn_over: true }
  - expect: { events: { frame: { json: { method: turn/start } } }, count: 1 }
