# Without `instant_interrupt`, Codex accepts a steer at once, but takes it up only when the model has answered.
# If the turn ends first, the message is gone.
format: 1
id: FIELD-37
summary: A steer is reported undelivered unless Codex echoes it.
vars:
  reported: [{ expect: { event: { notice: { method: prompt/undelivered, params: { message: B } } } } }]
sweep:
  case:
    - { name: interrupted, steps: [{ interrupt: { session: s } }], then: $reported }
    - { name: provider-killed, steps: [{ kill: codex }], then: $reported }
    - { name: runtime-killed, steps: [{ restart: runtime }], then: $reported }
    - name: taken-up
      steps: [{ expect: { event: { notice: { method: turn/ended } }, within: 1m } }, settle, { restart: runtime }]
      then: [{ never: { event: { notice: { method: prompt/undelivered } }, for: 1s } }]
given:
  files: { home/.codex/config.toml: features.instant_interrupt = false }
  scripts: { codex: { turns: [[{ wait: 20s }, { say: Yes. }]] } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: Is the bridge safe? }
  - wait: 1s
  - prompt: { session: s, message: B, text: For lorries too? }
    ok: { status: steered }
  - ${case.steps}
  - ${case.then}
