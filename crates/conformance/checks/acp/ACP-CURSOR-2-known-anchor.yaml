format: 1
id: ACP-CURSOR-2
summary: A cursor's anchor is something that the client has been shown, live and in a replay.
level: should
rests-on: A draft of ACP v1, Prompt Turn
harm: The host has nowhere to put the cursor.
covers: [ACP-CURSOR-002]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: cursor_update } } } }
  do: { set: { /params/update/anchor/messageId: other } }
steps:
  - needs-update: cursor_update
  - anchors-are-known: { since: start, before: live-ended }
  - when:
      events: { reply: { id: load } }
      is: [$any]
      steps: [ { anchors-are-known: { since: loading, before: loaded } } ]
