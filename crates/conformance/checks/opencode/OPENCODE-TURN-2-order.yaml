format: 1
id: OPENCODE-TURN-2
summary: A turn reports busy, an assistant message that names the prompt, a step finish and then idle.
level: should
rests-on: Hosts that follow a turn by its events
harm: A host cannot tell that its message started, or ends the turn before its answer.
after: serving
broken-by:
  on: { provider: { event: { type: message.updated, properties: { info: { role: assistant } } } } }
  do: { set: { /event/properties/info/parentID: msg_other } }
steps:
  - open
  - begin
  - expect:
      order:
        - notice: { params: { properties: { sessionID: $session, status: { type: busy } } } }
        - notice: { params: { properties: { info: { parentID: "msg_${session}_a", id: { $save: answer } } } } }
        - notice: { params: { properties: { part: { type: step-finish, messageID: $answer } } } }
        - notice: { method: session.idle, params: { properties: { sessionID: $session } } }
