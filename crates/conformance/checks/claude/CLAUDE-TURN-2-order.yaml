format: 1
id: CLAUDE-TURN-2
summary: A turn gives `system/init`, the reply and the result in that order, under one session id.
level: must
rests-on: The Agent SDK's reference, SDKSystemMessage and SDKResultMessage
harm: The host stores the wrong id, and cannot resume.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, do: { patch: { session_id: another } } }
steps:
  - turn: Say something
  - expect:
      order:
        - frame: { json: { type: system, subtype: init, session_id: "${result.session_id}" } }
        - frame: { json: { type: assistant, session_id: "${result.session_id}" } }
        - frame: { json: { type: result } }
