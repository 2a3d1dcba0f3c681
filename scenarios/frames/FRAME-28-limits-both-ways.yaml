# Each limit is exact, and what came before a request does not count against its reply.
format: 1
id: FRAME-28
summary: Frames to a provider and notifications ahead of a reply pass at their limits, and not one past them.
after: SESSION-12
given:
  settings: { sessions: { frame_limit: 1KiB, held_frames: 3, held_size: 300 } }
vars:
  warning: { method: warning, params: $pad }
  steer:
    - send: { from: codex, json: $warning, size: 100, times: 2 }
    - wait: 100ms
    - prompt: { as: p, session: s, input: [] }
    - expect: { event: { frame: { json: { method: turn/steer } } } }
  passes:
    - reply: { from: codex, request: { method: turn/steer }, result: { turnId: U } }
    - expect: { result: p, ok: { status: steered } }
sweep:
  case:
    - { name: held-at-both-limits, before: $steer, steps: [{ send: { from: codex, json: $warning, size: 100, times: 3 } }], then: $passes }
    - name: held-one-frame-more
      before: $steer
      steps: [{ send: { from: codex, json: $warning, size: 50, times: 4 } }]
      then: [{ expect: { result: p, error: { code: backlog, message: codex sent more than 3 frames of notifications ahead of a reply } } }]
    - name: held-one-byte-more
      before: $steer
      steps: [{ send: { from: codex, json: $warning, size: 301 } }]
      then: [{ expect: { result: p, error: { code: backlog, message: { $contains: 300 bytes } } } }]
    # A prompt leaves 256 bytes for the request around it.
    - name: prompt
      before: []
      steps:
        - prompt: { session: s, message: B, text: { $repeat: x, size: 691 }, during_turn: wait }
          error: { code: too-large, message: { $contains: a frame of 1025 bytes } }
        - prompt: { session: s, message: B, text: { $repeat: x, size: 690 }, during_turn: wait }
          ok: { status: queued }
      then: [{ stop-session: { session: s } }]
    - name: answer
      before: []
      steps:
        - send: { from: codex, json: { id: 7, method: item/tool/call, params: {} } }
        - reply: { callback: provider/request, result: { $repeat: x, size: 1004 } }
        - expect: { event: { frame: { stream: stdin, size: 1024, json: { id: 7, result: $any } } } }
        - send: { from: codex, json: { id: 8, method: item/tool/call, params: {} } }
        - reply: { callback: provider/request, result: { $repeat: x, size: 1005 } }
        - expect: { event: { frame: { stream: stdin, json: { id: 8, error: { message: { $contains: a frame of 1025 bytes } } } } } }
      then: [{ never: { notice: { method: session/closed } } }]
steps:
  - ${case.before}
  - ${case.steps}
  - ${case.then}
