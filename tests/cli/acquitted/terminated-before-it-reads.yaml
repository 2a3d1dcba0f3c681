# The runtime is told to end before it has read a request.
format: 1
id: terminated-before-it-reads
seed: 0
best-effort: true
steps:
  - hold: { by: runtime, before: { pipe-read: runtime.stdin }, as: race }
  - prompt: { as: sessions-5 }
  - signal: { to: runtime, signal: TERM }
