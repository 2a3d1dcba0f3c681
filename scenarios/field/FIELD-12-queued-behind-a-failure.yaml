# A message was queued behind one that then failed or was stopped, and was thrown away with no reply and no
# notice.
format: 1
id: FIELD-12
summary: A queued message runs once or is reported, however the turn ahead ends.
vars:
  runs:
    - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
    - expect: { events: { opencode.started: { message: msg_B } }, count: 1 }
    - never: { notice: { method: prompt/undelivered } }
  reported:
    - expect: { event: { notice: { method: prompt/undelivered, params: { message: B } } } }
    - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
    - never: { event: { opencode.started: { message: msg_B } }, for: 4s }
sweep:
  case:
    - name: model-fails
      then:
        - tell: { to: opencode, go: true }
        # The turn goes on to succeed with B, so A's failure is told apart from its end.
        - expect: { events: { notice: { method: turn/error, params: { will_retry: false } } }, count: 1 }
      outcome: ${runs}
    - { name: user-stops, then: [{ interrupt: { session: s } }], outcome: $reported }
    - name: server-dies
      then:
        - kill: opencode
        - expect: { event: { notice: { method: session/closed } } }
        - restore: { session: s }
      outcome: ${runs}
given:
  scripts: { opencode: { turns: [{ when: Message A, do: [stall, { fail: 400 }] }] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - ${case.then}
  - ${case.outcome}
