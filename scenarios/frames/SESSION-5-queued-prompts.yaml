# A prompt that waited behind a turn was thrown away with that turn, with no word to the user.
format: 1
id: SESSION-5
summary: A waiting prompt runs once after a lost provider, a restore or a crash, and is reported after a stop.
vars:
  runs:
    - expect: { event: { notice: { method: prompt/sent, params: { message: b } } } }
    - expect: { events: { frame: { stream: stdin, json: { params: { clientUserMessageId: b } } } }, count: 1 }
sweep:
  case:
    - { name: interrupted, steps: [ { interrupt: { session: s } } ], then: "${runs}" }
    - { name: provider-killed, steps: [ { kill: codex } ], then: "${runs}" }
    - { name: restored, steps: [ { restore: { session: s } } ], then: "${runs}" }
    - { name: runtime-crashed, steps: [ { restart: runtime }, { restore: { session: s } } ], then: "${runs}" }
    - name: stopped
      steps: [ { stop-session: { session: s } } ]
      then:
        - expect: { event: { notice: { method: prompt/undelivered, params: { message: b, maybe_delivered: false } } } }
given:
  settings: { sessions: { queued_prompts: 1 } }
  scripts: { codex: { turns: [ { when: work, do: [stall] } ] } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: work }
  - prompt: { session: s, message: b, text: later, during_turn: wait }
    ok: { status: queued }
  - prompt: { session: s, text: one too many, during_turn: wait }
    error: { code: queue-full }
  - ${case.steps}
  - ${case.then}
