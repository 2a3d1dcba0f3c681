# An id that the runtime makes up must never be taken for a repeat of one that the caller chose.
format: 1
id: SESSION-21
summary: Default ids count the accepted prompts and pass over those in use, in the record or out of it.
after: SESSION-12
given:
  settings: { sessions: { kept_prompts: 3 } }
steps:
  - answer: { from: codex, request: { method: turn/steer }, result: { turnId: U } }
  - prompt: { session: s, message: m3, text: Unheard }
  - prompt: { session: s, input: [] }
    ok: { message: m4, status: steered }
  # So far the record holds them all, and there is nowhere else to look.
  - never: { file-open: { path: "*/store/prompts/*" } }
  - prompt: { session: s, input: [] }
    ok: { message: m5 }
  - prompt: { session: s, text: Later, during_turn: wait }
    ok: { message: m6, status: queued }
  - prompt: { session: s, text: Behind it }
    ok: { message: m7, status: queued }
  # Those whose fate is open stay, however old.
  - prompt: { session: s, text: One more }
  - session-status: { session: s }
    ok: { prompts: [{ $exact: { message: m3, status: steered, turn: U } }, { message: m6 }, { message: m7 }, { message: m8 }] }
  - expect: { file: runtime/store/sessions/s.json, json: { record: { prompts_accepted: 7 } } }
  - prompt: { session: s, message: m4, input: [] }
    ok: { status: steered, turn: U, turn_over: false }
  - expect: { events: { frame: { json: { method: turn/steer } } }, count: 3 }
  - stop-session: { session: s }
