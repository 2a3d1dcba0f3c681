format: 1
id: OPENCODE-SESSION-4
summary: A session whose server was killed in a turn is idle on the next server, and remembers its turns.
level: should
rests-on: Hosts that restart a crashed server
harm: A crash costs the user the whole thread.
after: serving
alone: true
broken-by:
  on: { host: { method: GET, path: { $ends: /message } } }
  do: { answer: { status: 200, body: [] } }
  launch: 2
steps:
  - open
  - begin: { text: The word is walrus }
  - idle
  - begin: { id: b, text: Wait here, acts: [stall] }
  - launch
  - listen: { as: again }
  - http: { get: /session/status }
    ok: { body: { "${session}": { $or: [$absent, { type: idle }] } } }
  - history: { $contains: { info: { parentID: "msg_${session}_a", finish: stop } } }
  - begin: { id: c, text: What was the word }
  - answered: { id: c }
  - assert:
      events: { model.request: { prompt: { $contains: What was the word } } }
      take: /messages
      is: { $contains: { $contains: { user: { $contains: walrus } } } }
