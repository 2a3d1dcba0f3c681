format: 1
id: CLAUDE-RESUME-3
summary: Resuming a session that is gone gives an error result with zero turns.
level: should
rests-on: FIELD-21
harm: The host cannot tell a lost session from a crash, and retries for ever.
alone: true
broken-by: { on: { provider: { type: result } }, do: { patch: { num_turns: 1 } } }
steps:
  - launch: { args: [--resume, 00000000-0000-4000-8000-00000000dead] }
  - ends: { is_error: true, num_turns: 0 }
