# A provider's last words may quote its token, and they become the run's error.
format: 1
id: RUN-2
summary: The bridge carries calls to the caller, and tokens are kept out of the result.
like: CRED-5
given:
  sandboxes:
    box:
      agent:
        - call: { method: issue/comment, params: { text: started } }
        - write: { home/auth.json: "${at2}" }
        - stdout: used refresh-0100
        - stderr: "401 for refresh-0200"
        - exit: 1
steps:
  - run: { as: r, sandbox: box, bridge: true }
  - expect: { event: { callback: { method: run/call, params: { method: issue/comment, params: { text: started } } } } }
  - run: { sandbox: box }
    error: { code: busy }
  - reply: { callback: run/call, result: { id: 7 } }
  - expect: { event: { agent.answered: { status: 200, body: { id: 7 } } } }
  - expect: { result: r, ok: { output: "used [redacted]\n", error: { message: "401 for [redacted]" } } }
