# One bad line from the caller must cost neither the runtime nor the requests around it.
format: 1
id: STORY-odd-lines
summary: A line that is no request gets `bad-request` with a null id, and half a surrogate pair is mended.
steps:
  - start: { program: runtime }
  - send: { to: runtime, text: " " }
  - send: { to: runtime, text: This is not JSON. }
  - send: { to: runtime, json: { method: cell-shutdown } }
  - send: { to: runtime, json: { id: 1, method: 7 } }
  - send: { to: runtime, json: { id: 99, result: to nothing } }
  - send: { to: runtime, text: "\uFEFF{\"id\": \"marked\", \"method\": \"cell-shutdown\", \"params\": {\"session\": \"s\"}}" }
  - expect: { event: { frame: { stream: stdout, json: { id: marked } } } }
  - expect:
      events: { frame: { stream: stdout } }
      are:
        - json: { id: null, error: { code: bad-request, message: { $contains: not a JSON object } } }
        - json: { id: null, error: { code: bad-request, message: a message has no id } }
        - json: { id: null, error: { code: bad-request, message: a method is not a string } }
        - json: { id: marked, result: {} }

  # JavaScript writes such halves for a cut emoji. A whole pair stays, and so does what only looks like a half.
  - send: { to: runtime, text: '{"id": "cut", "method": "\ud83d \ude00 \ud83d\ude00 \uD83D\ud83d\ude00\ude00 \ud7a3 \\ud83d \n\ud83d"}' }
  - expect:
      event: { frame: { stream: stdout, json: { id: cut } } }
      is: { json: { error: { message: "no request is called \uFFFD \uFFFD 😀 \uFFFD😀\uFFFD \uD7A3 \\ud83d \n\uFFFD" } } }
  - close: runtime
  - expect: { event: { exit: { code: 0 }, by: runtime } }
