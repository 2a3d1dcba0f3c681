# The power fails between the interrupt of a silent turn and the notice of it.
format: 1
id: power-loss-at-a-silent-turn
seed: 0
best-effort: true
given:
  settings: { sessions: { turn_check: 17s, turn_silence: 40s } }
  scripts: { opencode: { turns: [{ do: [stall] }] } }
steps:
  - open-session: { session: queue-a }
  - prompt: { session: queue-a, text: task-steps }
  - fault: { by: runtime, after: { frame: proxy.stdin }, nth: 4, do: power-loss }
  - wait: 1m
