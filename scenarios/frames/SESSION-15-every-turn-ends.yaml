# Each of these providers kept its session busy for good.
format: 1
id: SESSION-15
summary: A turn ends if its provider freezes, ignores an interrupt that it accepted, or is silent for an hour.
after: SESSION-12
vars:
  busy: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: active } } } }
  accepts: { from: codex, request: { method: turn/interrupt }, result: {} }
sweep:
  case:
    - { name: frozen, steps: [{ freeze: codex }], says: did not answer thread/read, at: 330s }
    - name: ignores-interrupt
      steps: [{ answer: $busy }, { answer: $accepts }, { interrupt: { session: s } }]
      says: of its interrupt
      at: 61s
    - { name: silent, steps: [{ answer: $busy }, { answer: $accepts }], says: of its interrupt, at: 3673s }
steps:
  - ${case.steps}
  - expect: { event: { notice: { method: turn/ended, params: { status: failed, error: { $contains: $case.says } } } }, at: $case.at }
  - expect: { event: { exit: {}, by: codex } }
