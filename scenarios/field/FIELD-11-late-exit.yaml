# The old provider's exit was handled after its replacement had been registered, and ended the new one's turn.
format: 1
id: FIELD-11
summary: What is left of a replaced provider cannot touch its successor.
given:
  scripts: { codex: { turns: [ { when: work, do: [stall] } ] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: work }
    ok: { turn: { $save: old } }
  - settle
  # The runtime's reader of the old provider is kept from seeing the end of its output.
  - hold: { by: runtime, before: { pipe-read: codex.stdout }, as: late }
  - kill: codex
  - reached: late
  - restore: { session: s }
  - prompt: { session: s, text: work }
    ok: { status: started, turn: { $save: new } }
  - release: late
  - wait: 1s
  - expect: { events: { notice: { method: turn/ended } }, are: [ { params: { turn: "${old}" } } ] }
  - session-status: { session: s }
    ok: { running: true, active_turn: "${new}" }
  - expect: { process: codex#2, is: { alive: true } }
