# Whoever runs the proxy has only its status and its last frames to tell a clean end from a lost server.
format: 1
id: FRAME-25
summary: The proxy exits with 1 if it loses its server or its caller, with 0 at the end of stdin, and with 2 if it is misused.
after: FRAME-23
sweep:
  case:
    - name: server-dies
      steps:
        - kill: opencode
        - expect:
            event: { frame: { json: { method: turn/completed, params: { turn: { status: failed, error: { message: { $contains: server ended with } } } } } } }
        - expect: { event: { exit: { code: 1 }, by: proxy }, within: 1s }
    - name: caller-gone
      steps:
        - fault: { by: proxy, before: { pipe-write: proxy.stdout }, do: { error: EPIPE } }
        - send: { to: p, json: { id: 4, method: thread/dance } }
        - expect: { event: { exit: { code: 1 }, by: proxy } }
        - expect: { process: opencode, is: { alive: false } }
    - name: server-stuck
      steps:
        - freeze: opencode
        - moment: closed
        - close: p
        - expect: { event: { signal: { to: opencode, signal: TERM } }, since: closed, at: 0s }
        - expect: { event: { exit: { code: 0 }, by: proxy } }
        - expect: { process: opencode, is: { alive: false } }
    - name: wrong-flag
      steps:
        - start: { program: proxy, as: q, args: [--folder, threads] }
        - expect: { event: { exit: { code: 2 }, by: q } }
        - close: p
    - name: wrong-setting
      steps:
        - close: p
        - write: { file: wrong.json, json: { queue: { call_tries: many } } }
        - start: { program: proxy, as: r, env: { SESSIM_SETTINGS: wrong.json } }
        - expect: { event: { exit: { code: 2 }, by: r } }
steps:
  - send: { to: p, json: { id: 3, method: turn/start, params: { threadId: $thread, clientUserMessageId: A, input: [{ type: text, text: Hello }] } } }
  - expect: { event: { opencode.prompt: {} } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/completed } } } }
  - ${case.steps}
