format: 1
id: ACP-LIST-1
summary: Sessions can be listed where that is offered, each with an absolute `cwd`.
level: must
rests-on: ACP v1, Session List, "Listing Sessions"
harm: The history view fails.
covers: [ACP-LIST-001, ACP-PROMPT-004]
after: connected
broken-by: { on: { reply-to: { method: session/list } }, do: { set: { /result/sessions/0/cwd: workspace } } }
steps:
  - needs-session-capability: list
  - new-session
  - turn
  - call: { session/list: {} }
    ok: { sessions: { $each: { sessionId: { $type: string }, cwd: $absolute } } }
