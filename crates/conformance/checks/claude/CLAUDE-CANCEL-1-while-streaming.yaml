format: 1
id: CLAUDE-CANCEL-1
summary: An interrupt is answered, the turn ends, and the next one works.
level: must
rests-on: 'The Agent SDK''s reference, `interrupt` and SDKResultMessage: each turn has one result'
harm: Stop does nothing, or costs the session.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, nth: 1, do: { exit: 1 } }
steps:
  - begin: { text: Count slowly, acts: [{ say: One }, stall] }
  # Time for the word to arrive, so that there is half a reply to deal with.
  - wait: 200ms
  - interrupt
  - ends: $any
  - begin: { text: Try again }
  - ends: "${succeeded}"
