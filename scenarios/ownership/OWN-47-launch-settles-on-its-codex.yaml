# What runs as `codex` at first may be a launcher, or may give up before it has drawn anything.
format: 1
id: OWN-47
summary: A launched terminal's owner is the Codex that got ready, and one that exits first fails the handoff at once.
given:
  scripts: { codex: { tui: { loads-for: 1s } } }
sweep:
  case:
    - name: replaced
      command: [sh, codex]
      steps:
        - swap: { process: codex, after: 200ms }
        - expect: { process: codex, is: { pid: { $save: pid } } }
        - expect: { result: x, ok: { status: live, fence: 3, owner: { identity: { pid: $pid } } } }
    - name: exits
      command: [codex]
      steps:
        - kill: codex
        - expect: { result: x, error: { code: not-ready, message: { $ends: exited before it was ready } }, within: 2s }
        - get-owner: { session: s }
          ok: { status: live, fence: 5, owner: { kind: native } }
        # The rollback's owner is not what the operation asked for.
        - restart: runtime
        - handoff: { session: s, to: terminal, operation: mine }
          error: not-ready
steps:
  - settings: { ownership: { terminal_command: $case.command } }
  - open-session: { session: s, provider: codex }
  - handoff: { as: x, session: s, to: terminal, operation: mine }
  - expect: { event: { file-write: { text: { $parse: { record: { owner: { place: { pane: t1 } } } } } } } }
  - settle
  - ${case.steps}
