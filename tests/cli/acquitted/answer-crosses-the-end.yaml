# The caller's answer crosses the end of the turn, so the provider gets an error.
format: 1
id: answer-crosses-the-end
seed: 12132
best-effort: true
given:
  scripts: { codex: { turns: [{ do: [{ say: asking }, { shell: make }] }] } }
steps:
  - answer: { result: {}, callback: provider/request }
  - open-session: { session: chat-a, provider: codex }
  - stop-session: { session: chat-a }
  - prompt: { session: chat-a, text: "say-asking sessions-1", as: sessions-2 }
  - interrupt: { session: chat-a }
