# However adoptions of one pane interleave, one must win. A loser's /status may be left on the
# input line, and a second paste would turn it into a prompt for the model.
format: 1
id: OWN-21
summary: In every interleaving of two or three adoptions exactly one wins, and no turn starts.
like: OWN-1
sweep:
  race:
    - name: two
      actors: [x, y]
      at: [list-dir, pty-write]
      third: []
    - name: three
      actors: [x, y, z]
      at: [{ list-dir: "*.codex/sessions" }, pty-write]
      third: [{ adopt: { as: z, session: s, pane: p, thread: $thread } }, { expect: { result: z } }]
steps:
  - interleave: { actors: $race.actors, at: $race.at, patience: 300ms }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  # Otherwise y may overtake x before x has reached its first turn, and leave nothing to order.
  - settle
  - adopt: { as: y, session: s, pane: p, thread: $thread }
  - ${race.third}
  - expect: { result: x }
  - expect: { result: y }
  - get-owner: { session: s }
    ok: { status: live, fence: { $save: highest } }
  - expect:
      events: { reply: { method: adopt, result: { $type: object } } }
      are: [{ reply: { result: { fence: $highest } } }]
  - list-panes: {}
    ok: { panes: [{ binding: { fence: $highest, state: settled } }] }
  - never: { tui.turn: {} }
