# The answer to one request is held while the next replaces the provider.
format: 1
id: answer-held-past-its-provider
seed: 0
best-effort: true
steps:
  - hold: { by: runtime, before: { pipe-write: runtime.stdout }, as: race }
  - open-session: { session: chat-a, as: sessions-15 }
  - open-session: { session: chat-a, env: { PROJECT: two } }
