# With no single Codex to talk to, /status would go to a shell, or to the wrong one of two agents.
format: 1
id: OWN-26
summary: A pane with no Codex, or with two that rank equally, is refused with no key typed.
like: OWN-1
given:
  panes: { p: { runs: shell } }
sweep:
  agents: [0, 2]
steps:
  - repeat:
      times: ${agents}
      steps:
        - tell: { to: sh, run: [codex, resume, $thread], background: true }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - expect: { result: x, error: no-agent-process, not-before: 5s, within: 5100ms }
  - never: { pty-write: {} }
  - list-panes: {}
    ok: { panes: [{ binding: null }] }
  - get-owner: { session: s }
    ok: { status: released, owner: null }
