# A provider that has stopped reading gets time for its last words, and its questions stay open until then.
format: 1
id: question-of-a-draining-provider
seed: 0
best-effort: true
given:
  scripts: { codex: { turns: [{ do: [{ shell: make }] }] } }
steps:
  - open-session: { session: chat-a, provider: codex }
  - prompt: { session: chat-a, text: "say-asking sessions-1" }
  - hold: { by: runtime, before: { pipe-write: codex.stdin }, as: race }
  - prompt: { session: chat-a, text: "say-quick sessions-7", as: sessions-8 }
  - tell: { close: stdin, to: codex }
  - release: race
  - wait: 1ms
  - power-loss
