format: 1
id: ACP-CHILD-14
summary: A child is not in the list of sessions.
level: should
rests-on: A draft of ACP v1, Subagents
harm: The history view fills with threads that cannot be opened.
covers: [ACP-LIST-004]
after: full-tour
broken-by:
  - { on: { provider: { params: { update: { sessionId: { $save: child } } } } }, do: forward }
  - { on: { reply-to: { method: session/list } }, do: { set: { /result/sessions/0/sessionId: { $saved: child } } } }
steps:
  - needs-children
  - needs-session-capability: list
  # HOME is new, so one page holds every session.
  - call: { session/list: {} }
    ok: { sessions: { $save: listed } }
  - for-each:
      events: { notice: { params: { update: { sessionUpdate: subagent_update } } } }
      take: /params/update/sessionId
      var: child
      steps: [ { assert: { value: $listed, is: { $not: { $contains: { sessionId: $child } } } } } ]
