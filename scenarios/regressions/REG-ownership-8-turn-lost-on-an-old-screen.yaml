# The screen was not read again when its Codex exited, so `turn_lost` said what the last request had seen there.
# The full-screen Codex leaves nothing to read, and then the rollout tells.
format: 1
id: REG-ownership-8
summary: An owner's exit says whether a turn was running then.
after: OWN-1
sweep:
  generation: [inline, full-screen]
  case:
    - { name: unwatched, steps: [{ wait: 2s }], lost: true }
    - name: finished
      steps: [{ terminal-status: { session: s }, ok: { status: busy } }, { wait: 5s }]
      lost: false
given:
  scripts: { codex: { turns: [[{ wait: 3s }, { say: Done }]], tui: { generation: $generation } } }
steps:
  - terminal-prompt: { session: s, text: A long task }
  - ${case.steps}
  - kill: p
  - expect: { event: { notice: { method: owner/exited, params: { session: s, turn_lost: $case.lost } } } }
