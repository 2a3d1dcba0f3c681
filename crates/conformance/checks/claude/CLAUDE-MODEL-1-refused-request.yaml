format: 1
id: CLAUDE-MODEL-1
summary: When the model refuses the request, the result is an error, and the next turn works.
level: must
rests-on: 'The Agent SDK''s reference, SDKResultMessage: `is_error`'
harm: An error text passes for the answer.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, do: { patch: { is_error: false } } }
steps:
  - begin: { acts: [{ fail: 400 }] }
  - allow-backoff
  - ends: { is_error: true }
  - begin: { text: Try again }
  - ends: "${succeeded}"
