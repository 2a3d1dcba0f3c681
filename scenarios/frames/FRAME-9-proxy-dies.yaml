# When the proxy died, its request waited out the timeout and its server lived on.
format: 1
id: FRAME-9
summary: A proxy that dies before or during its reply fails the request at once and takes its server along.
sweep:
  case:
    - name: before-the-reply
      says: ended with signal KILL
      steps:
        - fault: { by: proxy, before: { pipe-write: proxy.stdout }, do: kill }
    - name: halfway-through
      says: in the middle of a frame
      steps:
        - fault: { by: proxy, before: { pipe-write: proxy.stdout }, do: { chunk: 25 } }
        - fault: { by: proxy, after: { pipe-write: proxy.stdout }, do: kill }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - settle
  - ${case.steps}
  - prompt: { session: s, text: hello }
    error: { code: provider-exited, message: { $contains: "${case.says}" } }
    within: 1s
  - expect: { event: { exit: {}, by: opencode }, since: start, within: 3s }
  - expect: { order: [ { signal: { to: opencode }, by: runtime } ] }
  - never: { notice: { method: turn/started } }
  - restore: { session: s }
    ok: { thread: "${thread}" }
