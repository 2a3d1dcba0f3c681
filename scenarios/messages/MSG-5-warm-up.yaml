# An older server has no such call, and a newer one may fail it while it starts.
format: 1
id: MSG-5
summary: A thread opens if its warm-up call is unknown, works at the last try, or outlasts `connect_timeout`.
vars:
  call: { host: { path: /config/providers } }
sweep:
  case:
    - { name: unknown, tries: 3, rule: { on: $call, do: { answer: { status: 404, body: {} } } }, at: 0s }
    - { name: unknown-at-the-last-try, tries: 1, rule: { on: $call, do: { answer: { status: 404, body: {} } } }, at: 0s }
    - { name: fails-twice, tries: 3, rule: { on: $call, times: 2, do: { answer: { status: 500, body: {} } } }, at: 400ms }
    - { name: slow, tries: 3, rule: { on: { reply-to: { path: /config/providers } }, do: { delay: 1m } }, at: 25s }
given:
  settings: { queue: { call_tries: $case.tries } }
  scripts: { opencode: { faults: [$case.rule] } }
steps:
  - open-session: { as: x, session: s }
  - expect: { result: x, ok: { thread: $any }, at: $case.at }
