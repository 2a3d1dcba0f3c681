# Codex takes an Enter that comes with a paste for part of it, and a key that is repeated too soon acts twice.
format: 1
id: PROOF-14
summary: A key has 100 ms to show, and 750 ms before it counts as swallowed.
like: OWN-1
sweep:
  case:
    - name: enter
      tui: {}
      steps:
        - adopt: { session: s, pane: p, thread: $thread }
        - expect: { event: { pty-write: { text: { $contains: /status } } }, as: command }
        - expect: { event: { pty-write: { text: "\r" } }, since: command, at: 100ms }
        - terminal-prompt: { session: s, text: Hello }
        - expect: { event: { pty-write: { text: { $contains: Hello } } }, as: prompt }
        - expect: { event: { pty-write: { text: "\r" } }, since: prompt, at: 100ms }
    - name: swallowed-enter
      tui: { swallows-enters: 1 }
      steps:
        - adopt: { session: s, pane: p, thread: $thread }
        - expect: { event: { pty-write: { text: "\r" } }, as: enter }
        - expect: { event: { pty-write: { text: "\t" } }, since: enter, at: 800ms }
    - name: tabs-left-open
      tui: { generation: full-screen }
      steps:
        - type: { pane: p, text: "/status\r" }
        - moment: opened
        - adopt: { session: s, pane: p, thread: $thread }
        - expect: { event: { pty-write: { text: "\e" } }, since: opened, at: 800ms }
given:
  scripts: { codex: { tui: $case.tui } }
steps:
  - ${case.steps}
