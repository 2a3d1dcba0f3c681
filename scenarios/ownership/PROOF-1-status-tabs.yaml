# Codex 0.177 shows its thread id on the third tab of /status, and redraws only the cells that change.
format: 1
id: PROOF-1
summary: The full-screen TUI is proved by paging through its status tabs, which are then closed.
like: OWN-1
given:
  scripts: { codex: { tui: { generation: full-screen } } }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live }
  - expect:
      events: { pty-write: {} }
      are: [{ text: "\e[200~/status\e[201~" }, { text: "\r" }, { text: "\e[C" }, { text: "\e[C" }, { text: "\e" }]
  - terminal-prompt: { session: s, text: Hello }
    ok: { status: started }
