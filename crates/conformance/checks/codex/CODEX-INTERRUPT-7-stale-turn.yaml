format: 1
id: CODEX-INTERRUPT-7
summary: An interrupt that names an earlier turn leaves the running one alone.
level: must
rests-on: 'The app-server README, `turn/interrupt`: it names a thread and a turn'
harm: A late Stop ends the turn that the user started after it.
after: connected
broken-by:
  - { on: { provider: { method: turn/started, params: { turn: { id: { $save: latest } } } } }, do: forward }
  - { on: { host: { method: turn/interrupt } }, do: { set: { /params/turnId: { $saved: latest } } } }
steps:
  - new-thread
  - start-turn: { as: earlier }
  - ends: { turn: $earlier }
  - begin: { acts: [ stall, { say: Done } ] }
  - call: { turn/interrupt: { threadId: $thread, turnId: $earlier }, as: stale }
  - expect: { result: stale }
  - model: { go: true }
  - ends
