# The provider had exited, but a subprocess kept its stdout open, and the host waited for the end of the
# stream.
format: 1
id: FIELD-7
summary: The last frames are taken and the session settles soon after the exit, though stdout stays open.
sweep:
  how: [ { name: in-its-group, cue: { to: proxy, run: [puppet] } }, { name: detached, cue: { to: proxy, detach: [puppet] } } ]
given:
  programs: { proxy: puppet }
  scripts: { puppet: { ignore-eof: true } }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - tell: ${how.cue}
  - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U } } } }
  - send: { from: proxy, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - tell: { to: proxy, exit: 0 }
  - expect: { event: { notice: { method: session/closed, params: { reason: { message: { $contains: exit code 0 } } } } }, within: 1s }
  - expect: { events: { notice: { method: turn/ended } }, are: [ { params: { turn: U, status: completed } } ] }
  - expect: { event: { exit: {}, by: puppet }, within: 1s }
