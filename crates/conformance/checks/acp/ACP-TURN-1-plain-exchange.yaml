format: 1
id: ACP-TURN-1
summary: The agent initializes, opens a session and ends a text prompt with a stop reason.
level: must
rests-on: ACP v1, Initialization, Session Setup and Prompt Turn
harm: No turn with this agent ends well.
covers: [ACP-INIT-001, ACP-SESSION-001, ACP-PROMPT-001]
broken-by: { on: { reply-to: { method: session/prompt } }, do: { patch: { result: { stopReason: finished } } } }
steps:
  - connect
  - new-session
  - assert: { value: $session, is: { $and: [ { $type: string }, { $not: "" } ] } }
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Say something } ] }, as: prompt }
  - assume:
      event: [ { model.request: $any }, { reply: { id: prompt } }, { exit: $any } ]
      else: the agent neither answered nor asked the fake model; --profile or --env can point it there
  - expect: { result: prompt, ok: $stopped }
