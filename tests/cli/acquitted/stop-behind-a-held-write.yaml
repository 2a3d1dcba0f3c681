# The turn is ended before the provider gets TERM, since a held write keeps its stdin open.
format: 1
id: stop-behind-a-held-write
seed: 0
best-effort: true
given:
  scripts: { opencode: { otherwise: [{ stream: { text: "né à Zürich", every: 1ms } }] } }
steps:
  - open-session: { session: chat-a }
  - prompt: { session: chat-a, text: "say-quick sessions-5" }
  - hold: { by: runtime, before: { pipe-write: proxy.stdin }, as: race }
  - interrupt: { session: chat-a, as: sessions-7 }
  - restore: { session: chat-a }
