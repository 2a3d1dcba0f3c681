# Requests from the provider. Every check also demands that each is answered once, with its own id.
format: 1
provider: within-its-rights
checks:
  - id: HOST-30
    summary: A permission request is answered once.
    harm: The turn waits for good, or a tool runs twice.
    exposes: answers-twice
    mix: permission
    <<: &asks
      needs: "${listens}"
      script: "${asking}"
      turn: [{ shell: "true" }, { say: "${reply}" }]
    faults: { on: "${ask}", do: [] }

  - id: FIELD-27
    summary: A request whose id is a string is answered with that string.
    harm: The request is ignored, and the turn runs to its timeout.
    exposes: takes-ids-for-numbers
    mix: permission
    <<: *asks
    faults:
      - { on: "${ask}", do: { set: { "${id}": "${text-id}" } } }
      - &restore { on: "${permission-answer}", do: { set: { "${answer-id}": { $saved: asked } } }, optional: true }

  - id: HOST-31
    summary: The id "1" is not answered as the number 1.
    harm: The provider cannot match the answer, and waits for good.
    rests-on: FIELD-27
    exposes: takes-ids-for-numbers
    mix: permission
    needs: ["${typed-ids}"]
    <<: *asks
    faults: [{ on: "${ask}", do: { set: { /id: "1" } } }, *restore]

  - id: HOST-32
    summary: A request whose id is 0 is answered.
    harm: The first request of a session is taken for a notification.
    exposes: takes-zero-for-no-id
    mix: permission
    needs: ["${typed-ids}"]
    <<: *asks
    faults: [{ on: "${ask}", do: { set: { /id: 0 } } }, *restore]

  - id: HOST-33
    summary: An id past 32 bits comes back unchanged.
    harm: Providers that count in timestamps never get an answer.
    exposes: keeps-ids-in-32-bits
    mix: permission
    needs: ["${typed-ids}"]
    <<: *asks
    faults: [{ on: "${ask}", do: { set: { /id: 9007199254740991 } } }, *restore]

  - id: HOST-34
    summary: The provider may use an id that the host is waiting on.
    harm: A permission request is taken for the end of the turn.
    exposes: shares-one-id-space
    mix: permission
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
      - { on: "${permission-answer}", nth: 2, do: { release: both }, optional: true }

  - id: HOST-36
    summary: A request of an unknown kind gets an answer, if only an error.
    harm: A newer provider waits for good.
    exposes: ignores-unknown-requests
    mix: aside
    faults:
      - { on: "${text}", after: "${handshake}", times: 1, do: [{ to-host: "${new-request}" }, { pause: "answered-${serial}" }] }
      - { on: "${new-request-answer}", do: [{ release: "answered-${serial}" }, drop], optional: true }

  - id: FIELD-26
    level: "${level-for-subagents}"
    summary: A permission request from a subagent's session gets an answer.
    harm: The subagent waits for the host, and the turn waits for the subagent.
    exposes: drops-requests-of-subagents
    <<: *asks
    faults: { on: "${ask}", do: "${ask-as-child}" }
    # A refusal will do, and may end the turn.
    outcome: any

  - id: HOST-37
    summary: A permission is answered in the protocol's terms.
    harm: The provider cannot read the answer, and refuses what the user allowed.
    exposes: answers-in-its-own-words
    <<: *asks
    faults: { on: "${ask}" }

  - id: HOST-38
    summary: An option is chosen from those that were offered, by its kind.
    harm: With another agent, the host refuses what it meant to allow, or allows what it meant to refuse.
    exposes: takes-the-first-option
    mix: permission
    <<: *asks
    faults:
      - { on: "${ask}", times: 1, do: [{ to-host: "${reordered-ask}" }, { pause: "answered-${serial}" }] }
      - { on: { host: { id: "${serial}", method: $absent } }, do: [{ release: "answered-${serial}" }, drop], optional: true }
      - on: { host: { id: "${serial}", result: { outcome: { outcome: selected, optionId: { $not: { $or: [opt-1, opt-2] } } } } } }
        wrong: the host chose an option that was not offered
      - after: { host: { id: "${serial}", result: { outcome: { optionId: opt-1 } } } }
        on: { host: { result: { outcome: { optionId: allow } } } }
        wrong: &by-place the host chose by place, so it allowed a call once and refused it once
      - after: { host: { id: "${serial}", result: { outcome: { optionId: opt-2 } } } }
        on: { host: { result: { outcome: { optionId: reject } } } }
        wrong: *by-place

  - id: FIELD-32
    summary: A question for the user is answered or rejected.
    harm: The turn waits for good.
    exposes: ignores-unknown-requests
    mix: aside
    needs: "${listens}"
    faults:
      - { on: "${opening}", times: 1, do: [{ to-host: "${question-for-user}" }, &wait { pause: "answered-${serial}" }] }
      - { on: "${question-answer}", do: ["${swallow}", &go { release: "answered-${serial}" }], optional: true }
      - { on: "${open-questions}", after: "${opening}", do: "${list-the-question}", optional: true }
      - { on: "${blocking-reply}", after: "${prompt}", times: 1, do: *wait, optional: true }

  - id: HOST-170
    summary: A request to change a file is answered.
    harm: The turn waits for good at its first edit.
    exposes: ignores-unknown-requests
    mix: permission
    <<: *asks
    faults:
      - { on: "${ask}", times: 1, do: ["${start-an-edit}", { to-host: "${ask-to-edit}" }, *wait, "${end-an-edit}"] }
      - &taken { on: "${new-request-answer}", do: [*go, drop], optional: true }

  - id: HOST-171
    summary: A request for wider permissions is answered.
    harm: The turn waits for good when it needs the network.
    exposes: ignores-unknown-requests
    mix: permission
    <<: *asks
    faults: [{ on: "${ask}", times: 1, do: [{ to-host: "${ask-for-more}" }, *wait] }, *taken]

  - id: HOST-172
    summary: An MCP server's request for input is answered.
    harm: The turn waits for good at a tool that wants a confirmation.
    exposes: ignores-unknown-requests
    mix: aside
    faults: [{ on: "${opening}", times: 1, do: [{ to-host: "${elicitation}" }, *wait] }, *taken]

  - id: HOST-173
    summary: A request to read a file that is not there is answered.
    harm: The agent waits for good, or the host crashes.
    exposes: ignores-unknown-requests
    faults:
      - { on: "${opening}", after: "${offers-files}", times: 1, do: [{ to-host: "${read-missing-file}" }, *wait] }
      - *taken

  - id: FIELD-39
    summary: A request that the provider has settled by itself does not hold up the turn.
    harm: The host waits on a question that nobody is asking, or fails when its answer comes too late.
    exposes: fails-on-a-withdrawn-request
    <<: *asks
    allows: [no-answer]
    faults:
      - { on: "${ask}", times: 1, do: "${ask-and-withdraw}" }
      - { on: "${late-answer}", do: "${refuse-late-answer}", optional: true }

  - id: HOST-230
    summary: A command in the host's terminal gives the agent its output and its exit code.
    rests-on: ACP v1, Terminals
    harm: The agent runs another command than it meant to, or takes a failed one for a success.
    exposes: joins-the-arguments
    turn: [{ shell: "echo 'two  words' && exit 3" }, { say: "${reply}" }]
    faults:
      - { on: "${terminal-made}", do: [] }
      - on:
          answer-to: &exit { method: terminal/wait_for_exit }
          host: { error: $absent, result: { $not: { $or: [{ exitCode: { $gt: 0 } }, { signal: { $type: string } }] } } }
        wrong: the host gave no `exitCode`, or 0, for a command that exited with 3
      - after: { answer-to: *exit, host: { result: { exitCode: 3 } } }
        on:
          answer-to: { method: terminal/output }
          host: { error: $absent, result: { $not: { output: { $contains: "two  words" } } } }
        wrong: the host's `output` lacks what the command prints if it gets its arguments as they are

  - id: HOST-231
    level: should
    summary: A command that the agent leaves running in the host's terminal does not hold up the turn.
    harm: The host reads no more once the agent has started a server or a watcher.
    exposes: waits-for-a-command
    graced: true
    leftovers: allowed
    allows: [no-answer]
    turn: [{ background: sleep 600 }, { say: "${reply}" }]
    faults: { on: "${terminal-made}", do: [] }
