# A history can run to hundreds of megabytes, and the stream is not read while it is fetched.
format: 1
id: QUEUE-36
summary: Catching up reads a page of the history, and four times as much only if that page does not reach back far enough.
given:
  settings: { proxy: { reconnect_delay: 2s } }
  scripts: { opencode: { manual: true } }
vars:
  seen: [{ assistant: { id: msg_M, parent: msg_A } }, { assistant: { id: msg_far, parent: msg_X }, session: ses_other }, { user: msg_A }]
sweep:
  case:
    - { name: reaches-the-last-seen, seen: $seen, missed: 99, pages: [{ $contains: "limit=100 " }] }
    - { name: one-short-of-it, seen: $seen, missed: 100, pages: [{ $contains: "limit=100 " }, { $contains: "limit=400 " }] }
    - { name: reaches-the-prompt, seen: [], missed: 99, pages: [{ $contains: "limit=100 " }] }
    - { name: one-short-of-that, seen: [], missed: 100, pages: [{ $contains: "limit=100 " }, { $contains: "limit=400 " }] }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Is the bridge safe? }
  - expect: { event: { opencode.prompt: {} } }
  - tell: { to: opencode, emit: $case.seen }
  - wait: 100ms
  - tell: { to: opencode, stream: cut }
  - repeat: { times: $case.missed, var: n, steps: [{ tell: { to: opencode, emit: [{ assistant: { id: "msg_N${n}", parent: msg_A, finish: stop } }] } }] }
  - tell: { to: opencode, emit: [idle] }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { tcp-write: { text: { $contains: "message?limit=" } }, by: proxy }, take: /text, is: $case.pages }
