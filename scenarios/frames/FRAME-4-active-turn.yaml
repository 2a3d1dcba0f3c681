# To learn whether a turn was active, a restore had to read every turn that there had ever been.
format: 1
id: FRAME-4
summary: thread/read holds the active turn alone, whatever the history.
given:
  scripts: { opencode: { turns: [[stall, { say: { $repeat: x, size: 5MiB } }], [stall]] } }
steps:
  - start: { program: proxy, as: p, args: [--dir, threads] }
  - send: { to: p, json: { id: 1, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 1, result: $any } } }, within: 10s }
  - send: { to: p, json: { id: 2, method: thread/start, params: {} } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 2, result: { thread: { id: { $save: thread } } } } } }
      within: 10s
  - send: { to: p, json: { id: 3, method: turn/start, params: { threadId: $thread, input: [{ type: text, text: Say a lot }] } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 3, result: { turn: { id: { $save: turn } } } } } }
      within: 10s
  - send: { to: p, json: { id: 4, method: thread/read, params: { threadId: $thread, includeTurns: true } } }
  - expect:
      event:
        frame:
          size: { $save: size }
          json: { id: 4, result: { thread: { turns: [{ id: $turn, status: inProgress }] } } }
  - expect: { event: { opencode.started: {} } }
  - settle
  - tell: { to: opencode, go: true }
  - expect: { event: { frame: { json: { method: turn/completed, params: { turn: { status: completed } } } } } }
  - send: { to: p, json: { id: 5, method: turn/start, params: { threadId: $thread, input: [{ type: text, text: Go on }] } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 5, result: { turn: { id: { $save: turn } } } } } }
      within: 10s
  - send: { to: p, json: { id: 6, method: thread/read, params: { threadId: $thread, includeTurns: true } } }
  - expect:
      event:
        frame:
          size: ${size}
          json: { id: 6, result: { thread: { turns: [{ id: $turn, status: inProgress }] } } }
