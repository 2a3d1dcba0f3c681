# A call that fails says nothing about the session, unless it says that the session is gone.
format: 1
id: QUEUE-37
summary: Catching up is tried until `connect_timeout`, and only a history that is not found means a deleted session.
after: QUEUE-30
given:
  settings: { proxy: { connect_timeout: 1s } }
sweep:
  case:
    - { name: history-fails, call: history, status: 500, times: 4, at: 1s, ended: { status: completed } }
    - { name: history-is-gone, call: history, status: 404, times: 1, at: 200ms, ended: { status: failed, error: the session was deleted } }
    - { name: back-just-in-time, call: events, status: 503, times: 4, at: 1s, ended: { status: completed } }
    - { name: out-of-reach, call: events, status: 503, times: 5, at: 1s, ended: { status: failed, error: { $contains: "event stream: 503" } } }
    - { name: no-status, call: status, status: 500, times: 5, at: 1s, ended: { status: failed, error: { $contains: "/session/status failed: 500" } } }
steps:
  - tell: { to: opencode, call: $case.call, do: { status: $case.status }, times: $case.times }
  - tell: { to: opencode, stream: cut, emit: [idle] }
  - expect: { event: { notice: { method: turn/ended } }, is: { params: $case.ended }, at: $case.at }
