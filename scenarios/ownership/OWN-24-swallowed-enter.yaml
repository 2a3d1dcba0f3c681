# The command popup can take the first Enter, leaving /status on the input line.
format: 1
id: OWN-24
summary: A swallowed Enter is followed by Tab and Enter, once.
like: OWN-1
given:
  scripts: { codex: { tui: { swallows-enters: 1 } } }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live }
  - expect:
      events: { pty-write: {} }
      are:
        - pty-write: { text: "\e[200~/status\e[201~" }
        - pty-write: { text: "\r" }
        - pty-write: { text: "\t" }
        - pty-write: { text: "\r" }
        - pty-write: { text: "\e" }
