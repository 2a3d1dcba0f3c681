format: 1
id: CODEX-INTERRUPT-6
summary: Two interrupts for one turn are both answered.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: A second press of Stop hangs the host.
after: connected
broken-by: { on: { reply-to: { method: turn/interrupt } }, nth: 2, do: drop }
steps:
  - new-thread
  - begin: { acts: [stall] }
  - call: { turn/interrupt: { threadId: $thread, turnId: $turn }, as: first }
  - call: { turn/interrupt: { threadId: $thread, turnId: $turn }, as: second }
  - answered: first
  - answered: second
  - ends: { status: interrupted }
