format: 1
id: OPENCODE-EVENT-2
summary: A turn goes on when its only subscriber leaves, and a new one sees it end.
level: should
rests-on: Hosts whose event stream drops
harm: A network blip cancels the work.
after: serving
broken-by:
  on: { provider: { event: { type: session.idle } } }
  do: drop
steps:
  - open
  - begin: { acts: [stall, { say: Done }] }
  - unsubscribe: stream
  - wait: 100ms
  - listen: { as: again }
  - model: { go: true }
  - answered
  - idle
