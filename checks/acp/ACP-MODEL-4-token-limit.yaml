format: 1
id: ACP-MODEL-4
summary: A reply that the token limit keeps cutting short does not end as `end_turn`.
level: should
rests-on: ACP v1, Prompt Turn, "Stop Reasons"
harm: Half an answer is shown as the whole.
after: connected
broken-by: { on: { reply-to: { method: session/prompt } }, do: { patch: { result: { stopReason: end_turn } } } }
steps:
  - new-session
  - begin: { acts: [ { say: The first half }, { stop: max-tokens } ] }
  - assert: { event: { reply: { id: prompt } }, is: { $not: { result: { stopReason: end_turn } } } }
