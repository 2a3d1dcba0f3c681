# The provider that a restart launched was killed at once. The prompt that waited for it stayed queued, unreported.
format: 1
id: REG-ownership-9
summary: A queued prompt is reported undelivered if no provider can be started after a restart.
given:
  scripts: { codex: { turns: [{ do: [{ say: working }, stall] }], ignores: [end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second, during_turn: wait }
  - kill: runtime
  - fault: { by: runtime, after: { frame: codex.stdin }, do: { kill: codex } }
  - restart: runtime
  - expect: { event: { notice: { method: prompt/undelivered } } }
