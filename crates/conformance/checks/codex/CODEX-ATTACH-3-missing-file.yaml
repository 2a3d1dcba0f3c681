format: 1
id: CODEX-ATTACH-3
summary: An image file that is gone costs at most its own turn.
level: should
rests-on: Hosts that delete a pasted screenshot too early
harm: One lost file ruins the thread.
after: connected
broken-by: { on: { host: { params: { input: { $contains: { type: localImage } } } } }, do: { exit: 1 } }
steps:
  - new-thread
  - call: { turn/start: { threadId: $thread, input: [ { type: localImage, path: "${workspace}/gone.png" } ] }, as: broken }
  - answered: broken
  - when:
      events: { reply: { id: broken } }
      is: [ { result: { turn: { id: { $save: turn } } } } ]
      steps: [ { ends: { status: $any } } ]
  - whole-turn
