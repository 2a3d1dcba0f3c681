# A screen can be wiped, and an agent need not report. A report or the rollout is then enough to tell of a lost turn.
format: 1
id: OWN-59
summary: A turn is lost if the agent said that it works, or if one began in the last 64 KiB of the rollout.
after: OWN-1
vars:
  turn: '{"timestamp":"2100-01-01T00:00:00Z","type":"event_msg","payload":{"type":"task_started"}}'
sweep:
  case:
    - { name: reported-working, steps: [{ report-agent: { pane: p, state: working } }], lost: true }
    - { name: reported-done, steps: [{ report-agent: { pane: p, state: done } }], lost: false }
    - name: other-records-follow
      steps:
        - write:
            file: ${rollout}
            append: true
            text: |
              ${turn}
              {"type":"event_msg","payload":{"type":"token_count"}}
              {"type":"response_item","payload":{"type":"task_complete"}}
      lost: true
    - name: long-output-follows
      steps:
        - write: { file: $rollout, append: true, text: { $join: ["${turn}\n", { $repeat: x, size: 63KiB }, "\n"] } }
      lost: true
steps:
  - ${case.steps}
  - kill: p
  - expect: { event: { notice: { method: owner/exited } }, is: { params: { turn_lost: $case.lost } } }
