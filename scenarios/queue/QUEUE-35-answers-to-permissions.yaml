# OpenCode's turn waits for the answer, so each request needs its own, and that must get through.
format: 1
id: QUEUE-35
summary: Each permission gets its own answer, which is tried at longer and longer gaps until it is no longer wanted.
after: QUEUE-30
given:
  settings: { proxy: { call_timeout: 1s } }
vars:
  accept: { callback: provider/request, request: { params: { params: { itemId: per_1 } } }, result: { decision: accept } }
  failed: { log: { message: cannot answer a request of OpenCode's } }
sweep:
  case:
    - name: each-its-own
      steps:
        - reply: $accept
        - expect: { event: { opencode.permit: { request: per_1, reply: once } } }
        - reply: { callback: provider/request, request: { params: { params: { itemId: per_2 } } }, result: { decision: acceptForSession } }
        - expect: { event: { opencode.permit: { request: per_2, reply: always } } }
    - name: retried
      steps:
        - tell: { to: opencode, call: permit, do: { status: 500 }, times: 4 }
        - reply: $accept
        - expect: { event: $failed, as: first }
        # 200 ms, 400 ms, 800 ms, and then no more than `call_timeout`.
        - expect: { event: { opencode.permit: { request: per_1, reply: once } }, since: first, at: 2400ms }
    - name: no-longer-wanted
      steps:
        - tell: { to: opencode, call: permit, do: { status: 404 } }
        - reply: $accept
        - never: { event: [$failed, { opencode.permit: {} }], for: 1s }
    - name: settled-in-a-gap
      steps:
        - tell: { to: opencode, stream: cut, emit: [{ type: permission.replied, properties: { requestID: per_2, reply: once } }] }
        - expect: { event: { notice: { method: callback/cancelled, params: { id: $second } } }, within: 1s }
        - reply: $accept
        - expect: { event: { opencode.permit: { request: per_1, reply: once } } }
        - expect: { events: { callback: {} }, count: 2 }
steps:
  - tell: { to: opencode, emit: [{ permission: per_1 }, { permission: per_2 }] }
  - expect: { event: { callback: { id: { $save: second }, params: { params: { itemId: per_2 } } } } }
  - ${case.steps}
  - tell: { to: opencode, emit: [idle] }
