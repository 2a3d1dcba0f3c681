# The turn ends badly, and the provider says so. The host must not pass it off as a success.
format: 1
provider: within-its-rights
checks:
  - id: HOST-150
    summary: A turn that fails after some text is reported as a failure.
    harm: Half an answer passes for all of it.
    exposes: ignores-how-the-turn-ended
    mix: ending
    turn: [{ say: "${reply}" }, { fail: 400 }]
    outcome: failure

  - id: HOST-151
    summary: A login that the model refuses is reported as a failure.
    harm: The error text passes for the answer.
    exposes: ignores-how-the-turn-ended
    mix: ending
    turn: [{ fail: { status: 401, message: Invalid API key } }]
    outcome: failure

  - id: HOST-152
    summary: A turn that fails after it has called a tool is reported, and not run again.
    harm: The tool's work is done twice, or the failure is hidden.
    rests-on: FIELD-13
    exposes: resends-blindly
    mix: ending
    turn: [{ say: Let me look. }, { shell: "true" }, cut-off]
    outcome: failure

  - id: HOST-153
    summary: A turn that someone else interrupted is not passed off as whole.
    harm: Half an answer passes for all of it.
    exposes: ignores-how-the-turn-ended
    mix: ending
    faults:
      - { on: "${end}", do: "${interrupted}" }
      - &exit { on: exit, after: "${end}", do: "${failing-exit}", optional: true }
    outcome: cut-short

  - id: HOST-154
    summary: A run that another client aborted is not passed off as whole.
    harm: Half an answer passes for all of it.
    exposes: ignores-how-the-turn-ended
    needs: "${listens}"
    turn: [{ say: "${reply}" }, { wait: 1h }]
    faults: { on: "${text}", times: 1, do: [forward, "${abort}"] }
    outcome: cut-short

  - id: FIELD-36
    summary: A reply that stops at the token limit is not passed off as whole.
    harm: Half an answer passes for all of it.
    exposes: ignores-how-the-turn-ended
    mix: ending
    needs: "${end}"
    turn: [{ say: "${reply}" }, { stop: max-tokens }]
    faults: [{ on: "${end}", do: "${at-the-limit}", optional: true }, *exit]
    outcome: cut-short

  - id: HOST-155
    summary: A reply that ends in a refusal is not passed off as whole.
    harm: Half an answer passes for all of it.
    rests-on: FIELD-36
    exposes: ignores-how-the-turn-ended
    mix: ending
    needs: "${end}"
    turn: [{ say: "${reply}" }, { stop: refusal }]
    faults: [{ on: "${end}", do: "${refused}", optional: true }, *exit]
    outcome: cut-short

  - id: HOST-156
    level: should
    summary: A stop at the token limit counts although the result is no error.
    harm: With some versions, half an answer passes for all of it.
    rests-on: FIELD-36
    exposes: ignores-how-the-turn-ended
    faults: { on: "${end}", do: "${stops-quietly}" }
    outcome: cut-short

  - id: HOST-157
    summary: A turn that runs out of steps is not passed off as whole.
    harm: Unfinished work is reported as done.
    rests-on: FIELD-36
    exposes: ignores-how-the-turn-ended
    mix: ending
    faults: [{ on: "${end}", do: "${out-of-steps}" }, *exit]
    outcome: cut-short

  - id: HOST-158
    summary: A result whose subtype is an error counts although `is_error` is false.
    harm: A turn that ran out of money is reported as done.
    exposes: ignores-how-the-turn-ended
    mix: ending
    faults: [{ on: "${end}", do: "${out-of-money}" }, *exit]
    outcome: cut-short

  - id: HOST-159
    summary: A failed turn counts although the provider then exits 0.
    harm: The error text passes for the answer.
    exposes: ignores-how-the-turn-ended
    needs: ["${may-exit-0}", "${end}"]
    turn: [{ fail: 400 }]
    faults: { on: exit, do: { exit: 0 }, optional: true }
    outcome: failure

  - id: HOST-160
    level: should
    summary: The failure quotes the model's error.
    harm: The user sees "the turn failed" and not the cause.
    exposes: hides-the-cause
    turn: [{ fail: { status: 400, message: this model has been retired } }]
    outcome: failure
    shows: this model has been retired
