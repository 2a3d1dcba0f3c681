format: 1
id: CODEX-INTERRUPT-5
summary: An interrupt for a turn that has completed is answered.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: A Stop that crosses the end of the turn hangs the host.
after: connected
broken-by: { on: { reply-to: { method: turn/interrupt } }, do: drop }
steps:
  - new-thread
  - whole-turn
  - call: { turn/interrupt: { threadId: $thread, turnId: $turn }, as: late }
  - answered: late
