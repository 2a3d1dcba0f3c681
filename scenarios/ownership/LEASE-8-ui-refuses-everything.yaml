# A caller with no terminals refused every `ui/` call, and a handoff left the session shut for good.
format: 1
id: LEASE-8
summary: A handoff that the UI refuses is rolled back.
steps:
  - open-session: { session: s, provider: codex }
  - tell: { to: ui, refuse: [ui/list-panes, ui/open-terminal, ui/close-terminal, ui/focus-chat] }
  - handoff: { session: s, to: terminal }
    error: ui-failed
  - prompt: { session: s, text: Are you still there? }
    ok: { status: started }
