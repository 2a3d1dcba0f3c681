# The user began another conversation in an owned pane, and the session's next prompt went into it.
format: 1
id: FIELD-41
summary: Each prompt to a terminal first proves that the pane is still on its thread.
like: OWN-1
sweep:
  generation: [inline, full-screen]
given:
  scripts: { codex: { tui: { generation: $generation } } }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - tell: { to: p, switch: 0199a213-81c0-7800-8aa1-00000000000b }
  - terminal-prompt: { session: s, text: Drop the old tables }
    error: wrong-thread
  - never: { tui.turn: {} }
  - tell: { to: p, switch: $thread }
  - terminal-prompt: { session: s, text: Drop the old tables }
    ok: { status: started }
