# For the real OpenCode only, since the fake does not compact. See tests/cli/real_providers.rs.
format: 1
id: REAL-opencode
summary: A session lives through a compaction and a KILL of the runtime.
given:
  settings: { queue: { interrupt_timeout: 30s } }
  scripts:
    # OpenCode takes the status 413 for an overflow of the context.
    opencode:
      turns:
        - { when: <conversation>, do: [{ say: A summary. }] }
        - { when: was compacted, do: [{ say: Two. }] }
        - { when: first, do: [{ say: One. }] }
        - { when: second, do: [{ fail: 413 }] }
        - { when: third, do: [{ say: Three. }, stall] }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: first }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - prompt: { session: s, text: second }
  - expect: { event: { notice: { method: turn/error, params: { will_retry: true } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: One.Two. } }
  - prompt: { session: s, text: third }
  - expect: { event: { notice: { method: turn/text, params: { text: Three. } } } }
  - restart: runtime
  - prompt: { session: s, text: fourth }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - session-status: { session: s }
    ok: { thread: $thread }
