format: 1
id: CODEX-STEER-2
summary: A steer for a turn that is over is refused.
level: must
rests-on: 'The app-server schema, TurnSteerParams: `expectedTurnId` must name the active turn'
harm: The host believes that the message was heard, and does not send it again.
after: connected
broken-by: { on: { reply-to: { method: turn/steer } }, do: { patch: { error: null, result: { turnId: { $request: /params/expectedTurnId } } } } }
steps:
  - new-thread
  - whole-turn
  - call: { turn/steer: { threadId: $thread, expectedTurnId: $turn, input: [ { type: text, text: Too late } ] } }
    error: $any
