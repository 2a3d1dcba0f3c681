# A terminal title escape ahead of a reply made the host drop both, and every start timed out with no clue.
format: 1
id: FIELD-2
summary: Noise on stdout is shown and fails the start, or is skipped without losing the reply behind it.
sweep:
  noise:
    - { name: title, raw: "\e]0;agent\a", shown: "]0;agent" }
    - { name: log-line, raw: "Loaded {3} plugins\n", shown: "Loaded {3} plugins" }
  policy:
    - name: fail
      junk: fail
      steps:
        - send: { from: proxy, json: { id: "${id}", result: { thread: { id: T } } } }
        - expect: { result: open, error: { code: malformed-frame, message: { $contains: "${noise.shown}" } }, within: 3s }
    - name: skip
      junk: skip
      steps:
        - send: { from: proxy, json: { id: "${id}", result: { thread: { id: T } } } }
        - expect: { result: open, ok: { thread: T }, within: 3s }
        - expect: { event: { log: { level: warn, fields: { line: { $contains: "${noise.shown}" } } } } }
    - name: skip-then-exit
      junk: skip
      steps:
        - send: { from: proxy, raw: "\n" }
        - tell: { to: proxy, exit: 1 }
        - expect: { result: open, error: { code: provider-exited, message: { $contains: "${noise.shown}" } } }
given:
  programs: { proxy: puppet }
  scripts: { proxy: { ignore-eof: true, ignore-term: true } }
  settings: { sessions: { junk: "${policy.junk}", stop_grace: 500ms } }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - open-session: { as: open, session: s }
  - expect: { event: { frame: { json: { method: thread/start, id: { $save: id } } } } }
  - send: { from: proxy, raw: "${noise.raw}" }
  - ${policy.steps}
