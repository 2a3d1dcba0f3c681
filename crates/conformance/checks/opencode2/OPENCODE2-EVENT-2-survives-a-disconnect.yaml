format: 1
id: OPENCODE2-EVENT-2
summary: An execution goes on when its only subscriber leaves, and a new one sees it end.
level: should
rests-on: Hosts whose event stream drops
harm: A network blip cancels the work.
after: serving
broken-by:
  on: { provider: { event: { type: session.execution.succeeded } } }
  do: { set: { /event/type: session.execution.interrupted } }
steps:
  - open
  - begin: { acts: [stall, { say: Done }] }
  - unsubscribe: stream
  - wait: 100ms
  - listen: { as: again }
  - model: { go: true }
  - ended
