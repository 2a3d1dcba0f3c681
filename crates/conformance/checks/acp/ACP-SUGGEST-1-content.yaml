format: 1
id: ACP-SUGGEST-1
summary: A suggestion is a prompt of text and resource links, unless the client asked for more.
level: should
rests-on: A draft of ACP v1, Prompt Turn
harm: The host cannot show or send the suggestion.
covers: [ACP-SUGGEST-001]
after: full-tour
broken-by:
  on: { provider: { params: { update: { suggestions: [$any] } } } }
  do: { set: { /params/update/suggestions/0/prompt: [] } }
steps:
  - needs-update: prompt_suggestions_update
  - assert:
      events: { notice: { params: { update: { sessionUpdate: prompt_suggestions_update } } } }
      take: /params/update/suggestions
      is:
        $each:
          $each: { prompt: { $and: [ { $len: { $gt: 0 } }, { $each: { type: { $or: [text, resource_link] } } } ] } }
