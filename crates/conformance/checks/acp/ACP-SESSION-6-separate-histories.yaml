format: 1
id: ACP-SESSION-6
summary: A session's history does not reach the model in another session.
level: must
rests-on: 'ACP v1, Session Setup: each session has its own context and history'
harm: One conversation leaks into another.
after: connected
broken-by:
  on: { host: { params: { prompt: [ { text: What was it } ] } } }
  do: { set: { /params/prompt/0/text: "What was it, walrus" } }
steps:
  - new-session: { as: one }
  - new-session: { as: two }
  - turn: { session: $one, text: The word is walrus }
  - begin: { session: $two, text: What was it }
  - expect: { result: prompt }
  - never:
      model.request: { prompt: { $contains: What was it }, messages: { $contains: { user: { $contains: walrus } } } }
