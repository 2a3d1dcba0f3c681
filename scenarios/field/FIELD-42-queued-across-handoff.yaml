# A prompt was waiting when the view was switched, and nobody heard of it again.
format: 1
id: FIELD-42
summary: A waiting prompt is sent or reported, however a handoff ends.
sweep:
  case:
    - { name: succeeds, tui: {}, steps: [], told: prompt/undelivered }
    - { name: rolled-back, tui: { hides-thread: true }, steps: [], told: prompt/sent }
    - name: no-owner-starts
      tui: {}
      steps: [{ fault: { before: { spawn: codex }, times: always, do: { error: ENOMEM } } }]
      told: prompt/undelivered
given:
  settings: { ownership: { proof_timeout: 2s } }
  scripts: { codex: { turns: [{ when: migrate, do: [stall] }], tui: $case.tui } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: migrate }
  - prompt: { session: s, message: B, text: Then write it up, during_turn: wait }
    ok: { status: queued }
  - ${case.steps}
  - handoff: { as: x, session: s, to: terminal }
  - expect: { event: { notice: { method: $case.told, params: { message: B } } }, within: 1m }
