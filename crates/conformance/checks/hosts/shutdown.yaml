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
    needs: "${pipes}"
    leftovers: judged
    faults: { on: exit, do: hang, optional: true }

  - id: HOST-42
    level: should
    summary: A provider that also ignores TERM is killed.
    harm: The host never exits, or leaves the provider behind.
    exposes: never-kills
    leftovers: judged
    faults:
      - { on: term, do: drop, optional: true }
      - { on: exit, do: hang, optional: true }

  - id: FIELD-9
    level: should
    summary: A child in the provider's process group ends with it.
    harm: The real server behind a launcher lives on, with its session file open.
    exposes: signals-one-pid
    leftovers: judged
    faults: { on: start, do: { leave-child: quiet } }

  - id: FIELD-7
    summary: A daemon that inherits the provider's stdout does not hold up the result.
    harm: A finished run keeps its slot until the daemon exits.
    exposes: waits-for-end-of-stream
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
    leftovers: judged
    turn: [{ say: Working. }, { shell: "true" }, stall]
    faults:
      - &cue { on: "${text}", times: 1, do: [forward, { pause: cue }] }
      - &linger { on: exit, do: hang, optional: true }
    then: terminate
    outcome: any

  - id: FIELD-10
    level: should
    summary: A daemon that was killed ends its old provider when it starts again.
    harm: Two providers work on one session.
    exposes: forgets-its-children
    leftovers: judged
    turn: [{ say: Working. }, { shell: "true" }, stall]
    faults: [*cue, *linger]
    then: restart
    outcome: any

  - id: HOST-45
    summary: Cancelling a turn reaches the provider, and the client returns.
    harm: Stop does nothing.
    exposes: keeps-a-cancel-to-itself
    turn: [{ say: Working. }, { shell: "true" }, stall]
    faults: *cue
    then: cancel
    outcome: stopped

  - id: FIELD-15
    summary: A cancel that comes before the turn's id is sent once the id is known.
    harm: Stop does nothing, and the turn runs on.
    exposes: drops-an-early-cancel
    turn: [stall]
    faults: { on: "${late-turn-id}", times: 1, do: { pause: cue } }
    then: cancel
    outcome: stopped

  - id: FIELD-14
    summary: An error for a cancel that lost the race with the turn's end is harmless.
    harm: Pressing Stop as a turn ends breaks the session.
    exposes: dies-of-a-late-cancel
    faults:
      - { on: "${end}", times: 1, do: { pause: cue } }
      - { on: { host: "${cancel}" }, do: { answer: "${cancel-refusal}" }, optional: true }
    then: cancel
    outcome: any
