# A caller that closes stdin still reads, and must hear what became of each of its requests.
format: 1
id: STORY-open-at-exit
summary: At exit an open request gets 5 s and then `shutting-down`, and that reply is written before the runtime ends.
sweep:
  how:
    - { name: stdin-closes, step: { close: runtime } }
    - { name: term, step: { signal: { to: runtime, signal: TERM } } }
steps:
  - cell-execute: { session: a, tools: [{ name: ask }], source: "await tools.ask()", yield_time: 1ms }
  - hold: { actor: stuck, before: { rename: "*/store/cells/*" } }
  - cell-execute: { as: stuck, session: b, source: "" }
  - reached: stuck
  - repeat: { times: 8, steps: [{ cell-shutdown: { session: none } }] }
  - fault: { by: runtime, before: { pipe-write: runtime.stdout }, times: always, do: { delay: 100ms } }
  - moment: ending
  - ${how.step}
  - expect: { result: stuck, error: shutting-down, since: ending, not-before: 5s, within: 5500ms }
  - expect: { event: { exit: { code: 0 }, by: runtime }, within: 1s }
  # Nobody is left to answer the tool call, so it fails and is not withdrawn.
  - never: { notice: { method: callback/cancelled } }
