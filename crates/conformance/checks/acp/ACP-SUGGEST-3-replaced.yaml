format: 1
id: ACP-SUGGEST-3
summary: A new prompt replaces or withdraws the suggestions.
level: should
rests-on: A draft of ACP v1, Prompt Turn
harm: The user is offered replies to a turn that is long past.
covers: [ACP-SUGGEST-003]
after: full-tour
broken-by:
  on: { provider: { params: { update: { suggestions: $any } } } }
  after: { host: { params: { prompt: [ { text: Once more } ] } } }
  do: drop
steps:
  - require:
      events: { notice: { params: { update: { sessionUpdate: prompt_suggestions_update } } } }
      before: second-turn
      take: /params/update/suggestions
      is: { $last: { $len: { $gt: 0 } } }
      else: the agent suggested nothing after its first turn
  - assert:
      events: { notice: { params: { update: { sessionUpdate: prompt_suggestions_update } } } }
      since: second-turn
      before: live-ended
      is: { $len: { $gt: 0 } }
