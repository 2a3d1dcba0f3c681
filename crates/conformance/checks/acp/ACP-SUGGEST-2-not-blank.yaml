format: 1
id: ACP-SUGGEST-2
summary: No suggestion is blank.
level: should
rests-on: A draft of ACP v1, Prompt Turn
harm: The user is offered an empty button.
covers: [ACP-SUGGEST-002]
after: full-tour
broken-by:
  on: { provider: { params: { update: { suggestions: [$any] } } } }
  do: { set: { /params/update/suggestions/0/prompt/0/text: " " } }
steps:
  - needs-update: prompt_suggestions_update
  - never:
      notice: { params: { update: { suggestions: { $contains: { prompt: { $each: { text: { $trim: "" } } } } } } } }
