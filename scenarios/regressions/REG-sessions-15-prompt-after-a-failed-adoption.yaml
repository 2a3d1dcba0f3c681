# The adoption left a session with no options in memory, so a prompt for Codex went to OpenCode, with no workspace.
format: 1
id: REG-sessions-15
summary: An adoption that cannot store its session makes none.
given: { panes: { p: {} } }
steps:
  - fault: { by: runtime, before: { rename: "*/sessions/*" }, do: { error: ENOSPC } }
  - adopt: { session: s, pane: p }
    error: store
  - prompt: { session: s, text: hello }
    error: no-session
  - never: { spawn: {}, by: runtime }
