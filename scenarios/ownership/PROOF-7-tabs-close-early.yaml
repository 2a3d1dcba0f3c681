# On a busy machine, Codex 0.177 can close its status tabs by itself before the one with the thread id has shown.
format: 1
id: PROOF-7
summary: A proof asks again if its status tabs close before they show the thread.
like: OWN-1
given:
  scripts: { codex: { tui: { generation: full-screen } } }
steps:
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - expect: { event: { pty-write: { text: "\e[C" } } }
  - tell: { to: p, tab: null }
  - expect: { result: x, ok: { status: live } }
  - expect: { events: { pty-write: { text: "\r" } }, count: 2 }
  - never: { event: { tui.turn: {} } }
