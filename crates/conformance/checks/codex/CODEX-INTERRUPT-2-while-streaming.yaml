format: 1
id: CODEX-INTERRUPT-2
summary: No text of an interrupted turn follows its completion.
level: must
rests-on: 'The app-server README, "Turn events": a turn ends with `turn/completed`'
harm: Text goes on appearing after Stop, or lands in the next turn.
after: connected
broken-by: { on: { provider: { method: item/agentMessage/delta } }, nth: 2, do: { hold: { until: { provider: { method: turn/completed } } } } }
steps:
  - new-thread
  - begin: { acts: [ { stream: { text: { $repeat: "tick ", times: 400 }, chunk: 5, every: 20ms } } ] }
  - repeat:
      times: 3
      steps:
        - require:
            event:
              - { notice: { method: item/agentMessage/delta, params: { turnId: $turn } } }
              - { notice: { method: turn/completed, params: { turn: { id: $turn } } } }
            else: the provider does not stream
  - require:
      events: { notice: { method: turn/completed, params: { turn: { id: $turn } } } }
      is: []
      else: the provider does not stream
  - interrupt
  - expect: { event: { notice: { method: turn/completed, params: { turn: { id: $turn, status: interrupted } } } }, as: over }
  - never: { event: { notice: { method: item/agentMessage/delta, params: { turnId: $turn } } }, since: over, for: 200ms }
