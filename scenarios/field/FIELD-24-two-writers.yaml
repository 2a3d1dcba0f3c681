# Two processes resumed one conversation and both appended to its file, so one's answers vanished.
format: 1
id: FIELD-24
summary: A second writer for a thread is refused before it can start a turn.
after: OWN-1
steps:
  - panes: { q: { runs: codex, thread: $thread } }
  - prompt: { session: s, text: From the chat view }
    error: conflict
  - adopt: { session: other, pane: q, thread: $thread }
    error: conflict
  - adopt: { session: other, pane: q }
    error: { code: conflict, message: { $contains: held by session s } }
  # Once the thread has passed to another session, it is the first that is refused.
  - close-terminal: { session: s }
  - adopt: { session: other, pane: q, thread: $thread }
  - prompt: { session: s, text: From the chat view }
    error: { code: conflict, message: { $contains: held by session other } }
  - never: { spawn: {}, by: runtime }
  - never: { tui.turn: {} }
