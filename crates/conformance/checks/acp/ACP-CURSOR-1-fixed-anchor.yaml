format: 1
id: ACP-CURSOR-1
summary: A cursor comes with an anchor, live and in a replay, and never moves.
level: should
rests-on: A draft of ACP v1, Prompt Turn
harm: A fork starts at another place than the user chose.
covers: [ACP-CURSOR-001]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: cursor_update } } } }
  do: { set: { /params/update/cursorId: same } }
steps:
  - needs-update: cursor_update
  - cursors-stay: { since: start, before: live-ended }
  - when:
      events: { reply: { id: load } }
      is: [$any]
      steps: [ { cursors-stay: { since: loading, before: loaded } } ]
