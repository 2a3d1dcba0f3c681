# Conversations. These need `{session}` in the command.
format: 1
provider: within-its-rights
checks:
  - id: HOST-200
    summary: A session's prompts go on in one thread, and each gets its own reply.
    harm: The agent forgets what was said, or old answers come again.
    exposes: forgets-sessions
    steps: [&a { ask: { session: chat-1 } }, *a, *a]

  - id: HOST-201
    summary: Two sessions that take turns stay apart.
    harm: One user's conversation reaches another.
    exposes: shares-one-thread
    steps: [*a, &b { ask: { session: chat-10 } }, *a, *b]

  - id: HOST-202
    summary: Two sessions whose turns overlap stay apart, and both go on.
    harm: One channel gets another's reply, or one session's record overwrites the other's.
    exposes: overwrites-other-sessions
    steps:
      - &a-begins { start: { session: chat-1, turn: &halfway [{ say: "${answer}" }, stall, { say: " That is all." }] } }
      - &b-begins { start: { session: chat-10, turn: *halfway, outcome: reply-or-refusal } }
      - finish
      - *b
      - *a

  - id: HOST-203
    summary: A prompt during a turn is answered or refused, and the first still gets its reply.
    harm: A message vanishes, or gets the answer to the one before.
    rests-on: FIELD-12
    exposes: drops-a-prompt-while-busy
    steps: [*a, *a-begins, &a-again { start: { session: chat-1, outcome: reply-or-refusal } }, finish, *a]

  - id: HOST-204
    summary: After a cancel, the session goes on.
    harm: Stop loses the conversation, leaves it busy, or spoils the next reply.
    exposes: forgets-after-a-failure
    steps: [*a, { start: { session: chat-1, turn: *halfway, outcome: stopped } }, cancel, finish, *a]

  - id: HOST-205
    summary: Sessions go on after the provider has died between turns.
    harm: Every session is lost, or fails until the host is restarted.
    rests-on: FIELD-6
    exposes: forgets-sessions
    host: daemon
    provider: broken
    steps: [*a, *b, kill-provider, *a, *b]

  - id: HOST-206
    summary: A session goes on after the provider has died in a turn.
    harm: The conversation is lost, stays busy, or half of the old reply joins the next.
    rests-on: FIELD-6
    exposes: forgets-after-a-failure
    provider: broken
    steps:
      - *a
      - start: { session: chat-1, turn: *halfway, outcome: reply-or-failure }
      - kill-provider
      - finish
      - *a

  - id: HOST-207
    summary: Sessions go on after the host has been stopped with TERM.
    harm: Each deploy loses every conversation.
    exposes: keeps-threads-in-memory
    host: daemon
    leftovers: allowed
    steps: [*a, *b, { stop-host: TERM }, kill-provider, *a, *b]

  - id: HOST-208
    summary: Sessions go on after the host has been killed between turns.
    harm: A crash loses the conversations, or a stale lock or socket keeps the host from starting.
    exposes: keeps-threads-in-memory
    host: daemon
    leftovers: allowed
    steps: [*a, *b, { stop-host: KILL }, kill-provider, *a, *b]

  - id: HOST-209
    summary: A session goes on after the host has been killed in a turn.
    harm: The session stays locked or busy for good.
    rests-on: FIELD-25
    exposes: leaves-a-stale-lock
    leftovers: allowed
    steps: [*a, &doomed { start: { session: chat-1, turn: *halfway, outcome: any } }, { stop-host: KILL }, kill-provider, finish, *a]

  - id: HOST-210
    summary: A session goes on after the host has been stopped with TERM in a turn.
    harm: The session stays locked or busy for good.
    exposes: leaves-a-stale-lock
    leftovers: allowed
    steps: [*a, *doomed, { stop-host: TERM }, kill-provider, finish, *a]

  - id: HOST-211
    summary: A session goes on after a turn that failed.
    harm: One error loses the conversation, or comes back with every prompt.
    exposes: forgets-after-a-failure
    steps: [*a, { ask: { session: chat-1, turn: [{ say: "${answer}" }, { fail: 400 }], outcome: failure } }, *a]

  - id: HOST-212
    summary: Cancelling one session's turn leaves another's alone.
    harm: One user's Stop ends everyone's work.
    exposes: cancels-everything
    steps: [{ start: { session: chat-1, turn: *halfway, outcome: stopped } }, *b-begins, cancel, finish, *b]

  - id: HOST-213
    summary: One session's failure leaves another's turn alone.
    harm: One user's error is reported to everyone.
    exposes: fails-everything
    steps: [*a-begins, { start: { session: chat-10, turn: [{ fail: 400 }], outcome: failure } }]

  - id: HOST-214
    summary: A provider that dies under two turns ends both.
    harm: One of them shows as working for good.
    rests-on: FIELD-6
    exposes: misses-the-death
    provider: broken
    steps:
      - start: { session: chat-1, turn: *halfway, outcome: reply-or-failure }
      - start: { session: chat-10, turn: *halfway, outcome: reply-or-failure }
      - kill-provider

  - id: HOST-215
    summary: A session lasts for twelve turns.
    harm: Listeners pile up and repeat each reply, or a counter runs into an old id.
    exposes: forgets-sessions
    steps: [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a]

  - id: HOST-216
    level: should
    summary: Sessions whose names differ only in punctuation or case stay apart.
    harm: Two names become one file, and one user's conversation reaches another.
    exposes: cleans-up-session-names
    steps:
      - ask: { session: team.a, outcome: reply-or-refusal }
      - ask: { session: team_a, outcome: reply-or-refusal }
      - ask: { session: team-a, outcome: reply-or-refusal }
      - ask: { session: Team-A, outcome: reply-or-refusal }
      - ask: { session: "team:a", outcome: reply-or-refusal }
      - ask: { session: team/a, outcome: reply-or-refusal }

  - id: HOST-217
    summary: Two prompts that open a session at once make one thread.
    harm: A quick second message starts another conversation, and one of the two is lost.
    rests-on: FIELD-24
    exposes: runs-turns-at-once
    host: daemon
    steps:
      - start: { session: chat-1, faults: { on: { provider: $any }, times: 1, do: { pause: cue } } }
      - *a-again
      - finish
      - *a

  - id: HOST-218
    summary: Three prompts that wait behind a turn each get their own reply, or are refused.
    harm: A waiting message is overwritten by the next.
    rests-on: FIELD-12
    exposes: drops-a-prompt-while-busy
    host: daemon
    steps: [*a, *a-begins, *a-again, *a-again, *a-again]

  - id: HOST-219
    summary: A session with a long history, and U+2028 in it, can be resumed.
    harm: Old sessions hang, since the provider sends their history in one message.
    rests-on: FIELD-4
    exposes: forgets-sessions
    steps:
      - &long { ask: { session: chat-1, reply: { $join: ["${answer}", " One\u2028two", { $repeat: " and more", size: 40KiB }, " and the end."] } } }
      - *long
      - kill-provider
      - *a

  - id: HOST-220
    summary: A cancel with no turn to stop does not stop the next.
    harm: The prompt after a late Stop is thrown away.
    exposes: remembers-a-cancel
    host: daemon
    steps: [*a, cancel, *a]

  - id: HOST-221
    level: should
    summary: A passing failure to resume does not start the conversation afresh.
    harm: One hiccup loses the whole history.
    exposes: forgets-after-a-failure
    provider: broken
    steps:
      - *a
      - kill-provider
      - ask: { session: chat-1, faults: { on: "${resume}", times: 1, do: { answer: "${refusal}" }, optional: true }, outcome: reply-or-failure }
      - *a

  - id: HOST-222
    summary: Two sessions that are opened at once both go on.
    harm: One session's record overwrites the other's, and its conversation is lost.
    exposes: overwrites-other-sessions
    steps:
      - start: { session: chat-1, faults: { on: { provider: $any }, times: 1, do: { pause: cue } } }
      - start: { session: chat-10, outcome: reply-or-refusal }
      - finish
      - *b
      - *a

  - id: HOST-223
    level: should
    summary: A session goes on although its first turn was lost with the provider.
    harm: The user says "go on", and the agent knows nothing of the task.
    exposes: saves-only-after-success
    provider: broken
    steps:
      - start: { session: chat-1, turn: *halfway, remembered: true, outcome: reply-or-failure }
      - kill-provider
      - finish
      - *a

  - id: HOST-224
    summary: What a cancelled turn says before it stops is no part of the next reply.
    harm: The next answer starts with the end of the one that the user stopped.
    exposes: keeps-a-cancelled-reply
    host: daemon
    takes: 4s
    steps:
      - start:
          session: chat-1
          turn: [{ say: Working. }, stall, { wait: 700ms }, { say: "${answer}" }, { wait: 2s }]
          faults: { on: { host: "${cancel}" }, do: { delay: 1500ms }, optional: true }
          outcome: any
      - cancel
      - finish
      - ask: { session: chat-1, outcome: reply-or-refusal }

  - id: HOST-226
    level: should
    summary: Two calls at once in one session do not fork its conversation.
    harm: Both get their replies, and the agent then knows nothing of one of them.
    rests-on: HOST-203
    exposes: runs-turns-at-once
    host: application
    steps:
      - *a
      - start: { session: chat-1, needs: "${forks}", turn: *halfway, remembered: true }
      - start: { session: chat-1, remembered: true, outcome: reply-or-refusal }
      - finish
      - *a

  - id: FIELD-20
    summary: The history that an agent replays on loading a session is not the reply.
    harm: After each restart, old answers come again.
    exposes: prints-the-replay
    steps: [{ ask: { session: chat-1, script: "${replays}" } }, kill-provider, *a]

  - id: FIELD-21
    summary: A session that the provider no longer has is started afresh.
    harm: Every prompt in it fails, for good.
    exposes: retries-a-lost-session
    provider: broken
    steps: [*a, forget-sessions, *a, *a, *a]

  - id: FIELD-37
    summary: A prompt that waits behind a turn that is cancelled is answered, or reported as failed.
    harm: The message vanishes with the turn.
    exposes: drops-its-queue
    host: daemon
    steps: [*a, *doomed, { start: { session: chat-1, outcome: reply-or-failure } }, cancel]
