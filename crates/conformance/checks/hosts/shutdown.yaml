# How turns are stopped, and how processes end.
format: 1
provider: within-its-rights
checks:
  - id: HOST-40
    summary: The provider does not outlive the host.
    harm: Providers pile up, and keep their ports and session files.
    exposes: abandons-the-provider
    needs: "${outlives-a-turn}"
    leftovers: judged

  - id: HOST-41
    level: should
    summary: A provider that lingers after its input ends is told to stop.
    harm: The host never exits, or leaves the provider behind.
    exposes: only-closes-stdin
    graced: true
    needs: "${pipes}"
    leftovers: judged
    faults: { on: exit, do: hang, optional: true }

  - id: HOST-42
    level: should
    summary: A provider that also ignores TERM is killed.
    harm: The host never exits, or leaves the provider behind.
    exposes: never-kills
    graced: true
    leftovers: judged
    faults:
      - { on: term, do: drop, optional: true }
      - { on: exit, do: hang, optional: true }

  - id: FIELD-9
    level: should
    summary: A host that kills its provider kills that one's children too.
    harm: A launcher cannot pass KILL on, so the real server lives on, with its session file open.
    exposes: signals-one-pid
    graced: true
    leftovers: after-a-kill
    faults:
      - { on: start, do: { leave-child: quiet } }
      - { on: term, do: drop, optional: true }
      - { on: exit, do: hang, optional: true }

  - id: FIELD-7
    summary: A daemon that inherits the provider's stdout does not hold up the result.
    harm: A finished run keeps its slot until the daemon exits.
    exposes: waits-for-end-of-stream
    graced: true
    host: application-exits
    leftovers: allowed
    faults: { on: "${end}", times: 1, do: { leave-child: session } }

  - id: HOST-43
    level: should
    summary: Output that was written just before a clean exit is still read.
    harm: Short turns are reported as crashes.
    exposes: lets-the-exit-overtake
    needs: "${pipes}"
    faults:
      - { on: "${text}", do: join }
      - { on: "${end}", do: [forward, { exit: 0 }] }

  - id: HOST-44
    level: should
    summary: A host that gets TERM during a turn takes the provider with it.
    harm: The provider goes on working, and spending, with nobody watching.
    rests-on: FIELD-10
    exposes: dies-without-cleaning-up
    host: application
    leftovers: judged
    steps:
      - start: &lingers
          turn: [{ say: Working. }, stall]
          faults: { on: exit, do: hang, optional: true }
          outcome: any
      - stop-host: TERM

  - id: FIELD-10
    level: should
    summary: A daemon that was killed ends its old provider when it starts again.
    harm: Two providers work on one session.
    exposes: forgets-its-children
    host: daemon
    leftovers: judged
    steps: [{ start: *lingers }, { stop-host: KILL }]

  - id: HOST-45
    summary: Cancelling a turn reaches the provider, and the client returns.
    harm: Stop does nothing.
    exposes: keeps-a-cancel-to-itself
    steps: [{ start: { turn: [{ say: Working. }, stall], outcome: stopped } }, cancel]

  - id: FIELD-15
    summary: A cancel that comes before the turn's id is sent once the id is known.
    harm: Stop does nothing, and the turn runs on.
    exposes: drops-an-early-cancel
    steps:
      - start: { turn: [stall], faults: { on: "${late-turn-id}", times: 1, do: { pause: cue } }, outcome: stopped }
      - cancel

  - id: FIELD-14
    summary: An error for a cancel that lost the race with the turn's end is harmless.
    harm: Pressing Stop as a turn ends breaks the session.
    exposes: dies-of-a-late-cancel
    steps:
      - start:
          faults:
            - { on: "${end}", times: 1, do: { pause: cue } }
            - { on: { host: "${cancel}" }, do: { answer: "${cancel-refusal}" }, optional: true }
          outcome: any
      - cancel

  - id: HOST-46
    summary: A provider is not left running after a turn that failed.
    harm: Each failed turn leaks a process.
    exposes: cleans-up-only-after-success
    needs: "${outlives-a-turn}"
    turn: [{ fail: 400 }]
    outcome: any
