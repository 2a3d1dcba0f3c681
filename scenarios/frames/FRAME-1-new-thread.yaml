# The first thread of a new runtime directory must be on disk, in one place, once the proxy has gone.
format: 1
id: FRAME-1
summary: A new proxy starts a thread in one session directory.
given:
  files: { work/README: A workspace. }
steps:
  - start: { program: proxy, as: first, args: [--dir, threads] }
  - send: { to: first, json: { id: 1, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 1, result: $any } } }, within: 10s }
  - send: { to: first, json: { id: 2, method: thread/start, params: { cwd: "${root}/work", model: fake/model } } }
  - expect:
      event: { frame: { stream: stdout, json: { id: 2, result: { thread: { id: { $save: thread } } } } } }
      within: 10s
  - close: first
  - expect: { event: { exit: { code: 0 }, by: proxy } }
  - expect: { process: opencode, is: { alive: false } }
  - expect: { file: threads, entries: [{ $starts: session- }] }
