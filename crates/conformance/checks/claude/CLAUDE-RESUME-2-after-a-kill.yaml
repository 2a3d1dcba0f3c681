format: 1
id: CLAUDE-RESUME-2
summary: A session whose process was killed in a turn can be resumed, with its finished turns.
level: should
rests-on: Hosts that restart a crashed provider
harm: A crash costs the user the whole conversation.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, launch: 2, do: { patch: { is_error: true } } }
steps:
  - turn: The word is walrus
  - begin: { text: Count slowly, acts: [{ say: One }, stall] }
  - wait: 300ms
  - connect: { args: [--resume, "${result.session_id}"] }
  - remembers: walrus
