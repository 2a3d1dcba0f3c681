# Waiting prompts are given up when their session has no chat provider left, and a handoff that is rolled back leaves one.
format: 1
id: SESSION-29
summary: Prompts that wait behind one another are all sent after a handoff has been rolled back.
given:
  settings: { ownership: { proof_timeout: 2s } }
  scripts: { codex: { otherwise: [stall], tui: { hides-thread: true } } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: Migrate }
  - prompt: { session: s, message: B, text: Then test it, during_turn: wait }
  - prompt: { session: s, message: C, text: Then write it up, during_turn: wait }
  - handoff: { session: s, to: terminal }
    error: $any
  - expect: { event: { notice: { method: prompt/sent, params: { message: B } } } }
  - never: { event: { notice: { method: prompt/undelivered } }, for: 1s }
  - interrupt: { session: s }
  - expect: { event: { notice: { method: prompt/sent, params: { message: C } } } }
