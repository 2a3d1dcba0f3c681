# The reply that gives the new thread's id follows an escape sequence on the same line.
format: 1
id: thread-named-behind-junk
seed: 0
best-effort: true
steps:
  - hold: { by: codex, before: { pipe-write: codex.stdout }, as: fault-1 }
  - open-session: { session: chat-a, provider: codex }
  - tell: { raw: "\u001b]0;", to: codex }
