# Requests from the provider. Every check also demands that each is answered once, with its own id.
format: 1
provider: within-its-rights
checks:
  - id: HOST-30
    summary: A permission request is answered once.
    harm: The turn waits for good, or a tool runs twice.
    exposes: answers-twice
    <<: &asks
      script: "${asking}"
      turn: [{ shell: "true" }, { say: "${reply}" }]
      outcome: "${after-asking}"
    faults: { on: "${ask}", do: [] }

  - id: FIELD-27
    summary: A request whose id is a string is answered with that string.
    harm: The request is ignored, and the turn runs to its timeout.
    exposes: takes-ids-for-numbers
    <<: *asks
    faults:
      - { on: "${ask}", do: { set: { "${id}": "${text-id}" } } }
      - &restore { on: "${answer}", do: { set: { "${answer-id}": { $saved: asked } } }, optional: true }

  - id: HOST-31
    summary: The id "1" is not answered as the number 1.
    harm: The provider cannot match the answer, and waits for good.
    rests-on: FIELD-27
    exposes: takes-ids-for-numbers
    needs: "${typed-ids}"
    <<: *asks
    faults: [{ on: "${ask}", do: { set: { /id: "1" } } }, *restore]

  - id: HOST-32
    summary: A request whose id is 0 is answered.
    harm: The first request of a session is taken for a notification.
    exposes: takes-zero-for-no-id
    needs: "${typed-ids}"
    <<: *asks
    faults: [{ on: "${ask}", do: { set: { /id: 0 } } }, *restore]

  - id: HOST-33
    summary: An id past 32 bits comes back unchanged.
    harm: Providers that count in timestamps never get an answer.
    exposes: keeps-ids-in-32-bits
    needs: "${typed-ids}"
    <<: *asks
    faults: [{ on: "${ask}", do: { set: { /id: 9007199254740991 } } }, *restore]

  - id: HOST-34
    summary: The provider may use an id that the host is waiting on.
    harm: A permission request is taken for the end of the turn.
    exposes: shares-one-id-space
    <<: *asks
    faults:
      - { on: "${open-prompt}", do: [] }
      - { on: "${ask}", do: { set: { /id: { $saved: prompt } } } }
      - *restore

  - id: HOST-35
    summary: Two requests that are open at once are both answered.
    harm: Parallel tool calls hang.
    exposes: keeps-one-open-request
    <<: *asks
    faults:
      - { on: "${ask}", times: 1, do: [join, forward, { set: { "${id}": second } }, forward] }
      # The provider knows of one request, and must not end the turn before the other has its answer.
      - { on: "${end}", after: "${ask}", do: { pause: both }, optional: true }
      - { on: "${answer}", nth: 2, do: { release: both }, optional: true }

  - id: HOST-36
    summary: A request of an unknown kind gets an answer, if only an error.
    harm: A newer provider waits for good.
    exposes: ignores-unknown-requests
    faults:
      - { on: "${text}", after: "${handshake}", times: 1, do: [{ to-host: "${new-request}" }, { pause: answered }] }
      - { on: "${new-request-answer}", do: [{ release: answered }, drop], optional: true }

  - id: FIELD-26
    level: should
    summary: A permission request from a subagent's session gets an answer.
    harm: The subagent waits for the host, and the turn waits for the subagent.
    exposes: drops-requests-of-subagents
    <<: *asks
    faults: { on: "${ask}", do: "${ask-as-child}" }
    # A refusal will do, and may end the turn.
    outcome: any
