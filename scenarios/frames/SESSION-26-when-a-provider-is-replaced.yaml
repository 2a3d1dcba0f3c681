# A provider that is started unasked costs memory and money, and one that is not leaves a message waiting.
format: 1
id: SESSION-26
summary: A lost proxy is replaced only for a message that still waits in it, and then after 5 s.
after: QUEUE-30
given:
  settings: { queue: { interrupt_timeout: 1m } }
vars:
  steer: [{ prompt: { session: s, message: B, text: For lorries? } }, { wait: 100ms }]
  closed: { event: { notice: { method: session/closed } }, as: closed }
  stays-down:
    - never: { event: { spawn: { name: proxy } }, since: lost, for: 6s }
    - session-status: { session: s }
      ok: { running: false, pid: null, active_turn: null }
sweep:
  case:
    - name: waits
      before: $steer
      steps: [{ kill: proxy }]
      then:
        - expect: $closed
        - expect: { event: { spawn: { name: proxy } }, since: closed, at: 5s }
        - wait: 100ms
        - stop-session: { session: s }
        - expect: { event: { notice: { method: prompt/undelivered, params: { message: B, reason: the session was stopped } } } }
    - name: replaced-once-only
      before: [$steer, { kill: proxy }, { wait: 6s }]
      steps: [{ kill: proxy }]
      then:
        - expect: { event: { notice: { method: prompt/undelivered, params: { message: B, maybe_delivered: true } } } }
        - $stays-down
    - { name: none-waits, before: [], steps: [{ kill: proxy }], then: $stays-down }
    - name: has-started
      before: $steer
      steps: [{ tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B } }] } }, { wait: 100ms }, { kill: proxy }]
      then: $stays-down
    - name: was-given-up
      before: $steer
      steps:
        - interrupt: { session: s }
        - expect: { event: { notice: { method: prompt/undelivered, params: { message: B } } } }
        - kill: proxy
      then: $stays-down
    - { name: stopped-meanwhile, before: $steer, steps: [{ kill: proxy }, { wait: 1s }, { stop-session: { session: s } }], then: $stays-down }
    - name: cannot-be-replaced
      before: $steer
      steps: [{ fault: { by: runtime, before: spawn, do: { error: EAGAIN } } }, { kill: proxy }]
      then:
        - expect: $closed
        - expect:
            event: { notice: { method: prompt/undelivered, params: { message: B, maybe_delivered: true, reason: { $starts: cannot start } } } }
            since: closed
            at: 5s
    # The stop is the reason, and not the launch that it cut short.
    - name: stopped-as-it-is-replaced
      before: $steer
      steps:
        - hold: { by: runtime, before: spawn, as: launch }
        - kill: proxy
        - reached: launch
        - stop-session: { as: x, session: s }
        - wait: 100ms
        - release: launch
      then: [{ expect: { event: { notice: { method: prompt/undelivered, params: { message: B, reason: the session was stopped } } } } }]
steps:
  - ${case.before}
  - moment: lost
  - ${case.steps}
  - ${case.then}
  - stop-session: { session: s }
