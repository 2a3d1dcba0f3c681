# For the real OpenCode only, behind opencode_with_undo.py. See tests/cli/real_providers.rs.
format: 1
id: REAL-opencode
summary: A session lives through a backtrack, a compaction and a KILL of the runtime.
given:
  settings: { queue: { interrupt_timeout: 30s } }
  scripts:
    # OpenCode takes the status 413 for an overflow of the context.
    opencode:
      turns:
        - { when: <conversation>, do: [{ say: A summary. }] }
        - { when: was compacted, do: [{ say: Two. }] }
        - { when: first, do: [{ say: One. }] }
        - { when: regret, do: [{ say: Regret. }] }
        - { when: instead, do: [{ say: Instead. }] }
        - { when: second, do: [{ fail: 413 }] }
        - { when: third, do: [{ say: Three. }, stall] }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: first }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - prompt: { session: s, text: regret, message: r }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - write: { file: undo, text: "${thread} msg_r" }
  - wait: 5s
  - expect: { file: undone, json: { revert: { messageID: msg_r } } }
  - prompt: { session: s, text: instead }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - prompt: { session: s, text: second }
  - expect: { event: { notice: { method: turn/error, params: { will_retry: true } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: One.Regret.Instead.Two. } }
  - prompt: { session: s, text: third }
  - expect: { event: { notice: { method: turn/text, params: { text: Three. } } } }
  - restart: runtime
  - prompt: { session: s, text: fourth }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - session-status: { session: s }
    ok: { thread: $thread }
