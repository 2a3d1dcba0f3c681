format: 1
id: OPENCODE2-TURN-2
summary: A turn reports its start, the delivery of its prompt, a step and then its end.
level: should
rests-on: Hosts that follow a turn by its events
harm: A host cannot tell that its message started, or ends the turn before its answer.
after: serving
broken-by:
  on: { provider: { event: { type: session.inbox.delivered } } }
  do: { set: { /event/data/inboxID: msg_other } }
steps:
  - open
  - begin
  - expect:
      order:
        - notice: { method: session.execution.started, params: { data: { sessionID: $session } } }
        - notice: { method: session.inbox.delivered, params: { data: { inboxID: "msg_${session}_a" } } }
        - notice: { method: session.step.started, params: { data: { sessionID: $session, assistantMessageID: { $save: answer } } } }
        - notice: { method: session.step.ended, params: { data: { assistantMessageID: $answer, finish: stop } } }
        - notice: { method: session.execution.succeeded, params: { data: { sessionID: $session } } }
