# The reply to thread/read carried the whole history. Once that passed the frame limit, the session could
# never be restored.
format: 1
id: FRAME-3
summary: A thread with 5 MiB of history is restored in small frames.
after: FRAME-1
steps:
  - write:
      file: threads/*/opencode.db.fake.jsonl
      append: true
      text:
        $join:
          - $json:
              format: 1
              type: message.updated
              properties: { info: { id: msg_old, role: user, sessionID: $thread } }
          - "\n"
          - $json:
              format: 1
              type: message.part.updated
              properties:
                sessionID: ${thread}
                part: { id: prt_old, messageID: msg_old, type: text, text: { $repeat: x, size: 5MiB } }
          - "\n"
  - start: { program: proxy, as: second, args: [--dir, threads] }
  - send: { to: second, json: { id: 3, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 3, result: $any } } }, within: 10s }
  - send: { to: second, json: { id: 4, method: thread/resume, params: { threadId: $thread } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 4, result: { thread: { id: $thread } } } } }
      within: 10s
  - send: { to: second, json: { id: 5, method: thread/read, params: { threadId: $thread, includeTurns: true } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 5, result: { thread: { id: $thread, turns: [] } } } } }
      within: 10s
  - expect:
      events: { frame: { stream: stdout }, by: proxy }
      each: { size: { $lt: 4MiB }, json: { $type: object } }
  - never: { log: { level: warn }, by: opencode }
