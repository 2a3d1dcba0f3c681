# The proxy reported two messages undelivered, and crashed before it took them out of its record. The next
# proxy ran both, though the user had stopped them and been told that they would not run.
format: 1
id: REG-queue-3
summary: Across a crash, a message is either reported undelivered or started, never both.
vars:
  reported:
    - expect: { event: { notice: { method: prompt/undelivered, params: { message: C } } }, since: x }
    - expect: { events: { opencode.started: { message: { $or: [msg_B, msg_C] } } }, count: 0 }
  started:
    - expect: { events: { opencode.started: { message: msg_C } }, count: 1 }
    - expect: { events: { notice: { method: prompt/undelivered } }, count: 0 }
sweep:
  crash:
    - { name: before-it-is-recorded, at: { by: proxy, before: file-write, do: kill }, then: $started }
    - { name: before-it-is-reported, at: { by: proxy, after: rename, do: kill }, then: $reported }
    - { name: before-it-is-removed, at: { by: proxy, before: file-write, nth: 2, do: kill }, then: $reported }
    - name: disk-full
      at: { by: proxy, before: file-write, do: { error: ENOSPC }, times: 12 }
      then: ${reported}
given:
  scripts: { opencode: { otherwise: [stall] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - prompt: { session: s, message: B, text: Message B }
  - prompt: { session: s, message: C, text: Message C }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
  - fault: ${crash.at}
  - interrupt: { as: x, session: s }
  - expect: { result: x }
  - wait: 15s
  - restore: { session: s }
  - wait: 5s
  - ${crash.then}
