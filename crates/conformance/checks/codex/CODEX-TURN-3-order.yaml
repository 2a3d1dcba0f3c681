format: 1
id: CODEX-TURN-3
summary: A turn starts, then its item starts and completes, then the turn completes.
level: must
rests-on: The app-server README, "Turn events"
harm: Text is attached to no turn, or arrives after the host has closed it.
after: connected
broken-by: { on: { provider: { method: turn/started } }, do: { hold: { until: { provider: { method: turn/completed } } } } }
steps:
  - new-thread
  - begin
  - ends
  - expect:
      order:
        - notice: { method: turn/started, params: { threadId: $thread, turn: { id: $turn } } }
        - notice: { method: item/started, params: { turnId: $turn, item: { type: agentMessage } } }
        - notice: { method: item/completed, params: { turnId: $turn, item: { type: agentMessage } } }
        - notice: { method: turn/completed, params: { threadId: $thread, turn: { id: $turn } } }
