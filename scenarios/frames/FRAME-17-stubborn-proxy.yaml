# A stop signalled only the proxy, and its server ran on with the session directory open.
format: 1
id: FRAME-17
summary: A proxy and a server that ignore TERM and the end of input are both killed at 2 s.
given:
  programs: { proxy: puppet, opencode: puppet }
  scripts:
    proxy: { ignore-eof: true, ignore-term: true }
    opencode: { ignore-eof: true, ignore-term: true }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - tell: { to: proxy, run: [opencode] }
  - settle
  - stop-session: { as: stop, session: s }
  - expect: { result: stop, ok: {}, not-before: 2s, within: 2s }
  - expect: { event: { exit: { signal: KILL }, by: proxy }, since: stop, not-before: 2s, within: 2s }
  - expect: { event: { exit: { signal: KILL }, by: opencode }, since: stop, not-before: 2s, within: 2s }
  - expect:
      order:
        - pipe-close: { pipe: proxy.stdin }
        - signal: { to: opencode, signal: TERM, group: true }
        - signal: { to: opencode, signal: KILL, group: true }
