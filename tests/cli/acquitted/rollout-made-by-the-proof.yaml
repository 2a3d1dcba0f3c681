# Codex drops most of the proof's paste, and takes the rest for a prompt. That rollout was not there to be found.
format: 1
id: rollout-made-by-the-proof
seed: 0
best-effort: true
steps:
  - launch-tab: { session: own-a, view: chat }
  - tell: { set: { keeps-last: 1 }, to: codex }
  - recover-owner: { session: own-a }
