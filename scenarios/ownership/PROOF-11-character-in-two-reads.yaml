# A look at the screen can fall between two bytes of one character, and the prompt sign has three.
format: 1
id: PROOF-11
summary: A character whose bytes arrive in different looks is drawn whole.
given:
  programs: { codex: puppet }
  settings: { ownership: { ready_timeout: 2s } }
steps:
  - launch-tab: { as: x, session: s }
  - send: { from: codex, raw: { $hex: 0d0ae2 } }
  - wait: 250ms
  - send: { from: codex, raw: { $hex: "80" } }
  - wait: 250ms
  - send: { from: codex, raw: { $hex: ba } }
  - send: { from: codex, raw: " \r\n  gpt · ~\e[A" }
  - expect: { result: x, ok: { ready: true } }
