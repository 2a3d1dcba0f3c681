# The pending messages lived only in memory, so a crash between the abort and the replay lost them.
format: 1
id: QUEUE-19
summary: A recovery that a crash cut short is finished exactly once.
sweep:
  crash:
    - { name: kill, steps: [{ kill: proxy }] }
    - { name: power-loss, steps: [power-loss] }
  after:
    - { name: record, prompts: 2, steps: [] }
    - name: abort
      prompts: 2
      steps:
        - tell: { to: opencode, call: abort, do: hold-answer }
        - expect: { event: { opencode.abort: {} } }
    - name: replay
      prompts: 3
      steps:
        - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
    # B is still in the record, so only the history can tell that it has started.
    - name: start
      prompts: 2
      steps:
        - hold: { by: proxy, before: { rename: "*/queue/*" }, as: tidying }
        - reached: tidying
        - expect: { event: { opencode.started: { message: msg_B } } }
given:
  scripts: { opencode: { lag: 500ms, turns: [{ when: Message A, do: [stall] }] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.started: { message: msg_A } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - ${after.steps}
  - expect: { file: "runtime/opencode/*/queue/${thread}.json", json: { record: [{ client_id: B }] } }
  - ${crash.steps}
  - heal
  - restart: runtime
  - restore: { session: s }
    ok: { thread: $thread }
  - wait: 5s
  - expect: { events: { opencode.started: { message: msg_B } }, are: [{ parts: 1 }] }
  - session-status: { session: s }
    ok: { active_turn: null }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: $after.prompts }
