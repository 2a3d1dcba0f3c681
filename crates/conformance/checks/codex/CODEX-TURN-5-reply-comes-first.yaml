format: 1
id: CODEX-TURN-5
summary: The reply to `turn/start` comes before that turn completes.
level: should
rests-on: Hosts that listen for the end of a turn only once they know its id
harm: The completion is lost, and the thread stays busy for good.
after: connected
broken-by: { on: { reply-to: { method: turn/start } }, do: { hold: { until: { provider: { method: turn/completed } } } } }
steps:
  - new-thread
  - whole-turn
  - expect:
      order:
        - frame: { stream: stdout, json: { result: { turn: { id: $turn } } } }
        - frame: { stream: stdout, json: { method: turn/completed, params: { turn: { id: $turn } } } }
