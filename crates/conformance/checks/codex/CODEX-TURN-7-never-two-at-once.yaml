format: 1
id: CODEX-TURN-7
summary: A `turn/start` during a turn is refused or joins that turn, or its turn begins after that one.
level: should
rests-on: Hosts whose prompt crosses a turn that they did not start
harm: Two turns write one history, and the host shows only one of them.
after: connected
broken-by:
  on: { host: { method: turn/start } }
  nth: 2
  do: { to-host: { method: turn/started, params: { threadId: { $at: /params/threadId }, turn: { id: second, items: [], status: inProgress } } } }
steps:
  - new-thread
  - begin: { acts: [stall] }
  - call: { turn/start: { threadId: $thread, input: [ { type: text, text: And this } ] }, as: second }
  - wait: 300ms
  - assert:
      events: { notice: { method: { $or: [turn/started, turn/completed] }, params: { threadId: $thread } } }
      take: /method
      is: { $or: [ [turn/started], [turn/started, turn/completed, turn/started] ] }
