# The record said that a waiting prompt had been sent or given up, and the runtime died before it told the caller.
format: 1
id: SESSION-14
summary: Wherever the runtime crashes, the caller hears what became of a waiting prompt.
sweep:
  how: [kill, power-loss]
  ending:
    - { name: interrupt, steps: [{ interrupt: { as: x, session: s } }] }
    - { name: stop, steps: [{ stop-session: { as: x, session: s } }] }
given:
  scripts: { opencode: { turns: [{ when: migrate, do: [{ say: Migrating }, stall] }] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: migrate }
  - expect: { event: { notice: { method: turn/text } } }
  - prompt: { session: s, message: B, text: Then write it up, during_turn: wait }
  - fault: { by: runtime, after: [file-write, file-sync, rename], nth: each, do: $how }
  - ${ending.steps}
  - wait: 15s
  - heal
  - restart: runtime
  - open-session: { session: s }
  - wait: 1s
  - expect:
      events: { notice: { method: { $or: [prompt/sent, prompt/undelivered] }, params: { message: B } } }
      count: { $ge: 1 }
