# The setting for stories in which the scenario is the proxy's caller.
format: 1
id: FRAME-23
summary: A proxy that the scenario started opens a thread on a server that the scenario plays.
given:
  scripts: { opencode: { manual: true } }
steps:
  - start: { program: proxy, as: p, args: [--dir, threads] }
  - send: { to: p, json: { id: 1, method: initialize, params: {} } }
  - send: { to: p, json: { id: 2, method: thread/start, params: {} } }
  - expect: { event: { frame: { stream: stdout, json: { id: 2, result: { thread: { id: { $save: thread }, createdAt: { $save: created } } } } } } }
