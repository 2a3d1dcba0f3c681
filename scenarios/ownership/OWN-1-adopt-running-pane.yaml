# A rollout on disk only shows that a thread exists. Adoption must ask the pane which thread it is
# on, and must hold a durable reservation before it types anything there.
format: 1
id: OWN-1
summary: A running Codex pane is reserved, proved with /status and adopted.
vars:
  thread: 0199a213-81c0-7800-8aa1-bbab2a035a53
  rollout: home/.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-0199a213-81c0-7800-8aa1-bbab2a035a53.jsonl
given:
  panes: { p: { runs: codex, thread: $thread } }
steps:
  - expect: { process: p, is: { pid: { $save: pid }, started: { $save: started } } }
  - adopt: { session: s, pane: p, thread: $thread, operation: first }
    ok:
      fence: 1
      status: live
      stage: null
      token: { $save: token }
      owner: { kind: terminal, adopted: true, place: { pane: p, pty: p }, identity: { pid: $pid, started: $started } }
      link: { provider: codex, thread: $thread, origin: adopted, rollout: "${root}/${rollout}", history: provider-resume }
  - expect:
      order:
        - file-write: { text: { $parse: { record: { fence: 1, status: reserved } } } }
        - file-sync: { path: runtime/store/leases }
        - pty-write: { text: "\e[200~/status\e[201~" }
        - tui.status: { thread: $thread }
        - file-write: { text: { $parse: { record: { status: reserved, owner: { identity: { pid: $pid } } } } } }
        - file-write: { text: { $parse: { record: { status: live } } } }
  - list-panes: {}
    ok: { panes: [{ pane: p, binding: { session: s, state: settled } }] }
