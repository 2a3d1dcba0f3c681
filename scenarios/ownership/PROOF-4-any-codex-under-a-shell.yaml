# A thread from the chat view is resumed by hand in a shell, and adopted by name. Like PROOF-3, it
# also runs against a real TUI.
format: 1
id: PROOF-4
summary: A Codex that the user resumed under a shell is adopted on its thread, and refused on another.
given:
  files: { workspace/README: "" }
  # Codex 0.177 holds `/status` back until its background server is up, which took 9 s on a busy machine.
  settings: { ownership: { proof_timeout: 60s } }
steps:
  - open-session: { session: s, provider: codex, workspace: workspace }
    ok: { thread: { $save: thread } }
  - open-session: { session: other, provider: codex, workspace: workspace }
    ok: { thread: { $save: other } }
  - prompt: { session: s, text: Say hello }
  - expect: { event: { notice: { method: turn/ended } } }
  - stop-session: { session: s }
  - stop-session: { session: other }
  - panes: { p: { runs: codex, thread: $thread, workspace: workspace } }
  - adopt: { session: other, pane: p, thread: $other }
    error: wrong-thread
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live, owner: { kind: terminal, adopted: true }, link: { thread: $thread } }
