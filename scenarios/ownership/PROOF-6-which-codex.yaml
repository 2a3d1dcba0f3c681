# A machine runs many Codex processes. An owner that is the wrong one gets another user's signals.
format: 1
id: PROOF-6
summary: A pane's Codex is looked for under that pane alone, and one in the foreground comes first.
like: OWN-1
given:
  panes: { shell: { runs: shell } }
steps:
  - adopt: { session: s, pane: shell, thread: $thread }
    error: no-agent-process
  - never: { pty-write: {} }
  - tell: { to: sh, run: [codex], background: true }
  - tell: { to: sh, run: [codex, resume, $thread] }
  - expect: { event: { spawn: { pty: shell, args: [resume, $thread], pid: { $save: foreground } } } }
  - adopt: { session: s, pane: shell, thread: $thread }
    ok: { owner: { identity: { pid: $foreground } } }
