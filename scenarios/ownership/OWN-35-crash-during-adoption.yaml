# Wherever a crash cuts an adoption short, the user's Codex must survive it and end up adopted once.
format: 1
id: OWN-35
summary: After a crash at any write or key of an adoption, the same Codex ends up as the one owner.
like: OWN-1
sweep:
  generation: [inline, full-screen]
given:
  scripts: { codex: { tui: { generation: $generation } } }
steps:
  - expect: { process: p, is: { pid: { $save: pid }, started: { $save: started } } }
  - fault: { actor: x, after: [rename, pty-write], nth: each, do: kill }
  - adopt: { as: x, session: s, pane: p, thread: $thread, operation: mine }
  - expect: { result: x }
  - restart: runtime
  - recover-owner: { session: s }
  - adopt: { session: s, pane: p, thread: $thread, operation: mine }
  - get-owner: { session: s }
    ok: { status: live, stage: null, owner: { identity: { pid: $pid, started: $started } }, link: { thread: $thread } }
  - list-panes: {}
    ok: { panes: [{ binding: { session: s, state: settled } }] }
  - never: { signal: {}, by: runtime }
  - never: { tui.turn: {} }
