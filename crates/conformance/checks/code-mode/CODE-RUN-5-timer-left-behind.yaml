format: 1
id: CODE-RUN-5
summary: The end of a script ends its cell, whatever timers it has set.
level: must
rests-on: 'Codex''s description of its tools, `exec`: a pending timeout does not keep it alive'
harm: A finished cell looks busy until its last timer is due.
after: opened
alone: true
broken-by: { on: { host: { request: { method: session/execute } } }, do: { set: { /request/request/source: 'await new Promise(wake => setTimeout(wake, 60000))' } } }
steps:
  - run: { id: 2, source: 'setTimeout(() => text("late"), 60000); text("done")', gives: [{ text: done }] }
