# Codex was replaced between a proof's paste and its Enter. The next proof took the paste to be still there, and only pressed Enter.
format: 1
id: REG-ownership-16
summary: A pane can be adopted after its Codex was replaced in the middle of a proof.
given:
  panes: { p: {} }
  settings: { ownership: { proof_timeout: 2s } }
steps:
  - adopt: { session: a, pane: p, as: first }
  - wait: 100ms
  - swap: { process: p, after: 2.5s }
  - adopt: { session: b, pane: p }
