# What a provider may say in a good turn that is neither the reply, nor its end, nor a failure.
# A host may show any of it, if a label or a colour sets it apart from the reply.
format: 1
provider: within-its-rights
checks:
  - id: HOST-100
    summary: The model's reasoning is not passed off as the reply.
    harm: Private thoughts are sent to the user as the answer.
    exposes: takes-any-text-for-the-reply
    turn: [{ think: "${aside}" }, { say: "${reply}" }]

  - id: HOST-101
    summary: Raw or redacted reasoning is not passed off as the reply.
    harm: Private thoughts are sent to the user, or the host crashes on a block with no text.
    exposes: takes-any-text-for-the-reply
    mix: aside
    before: "${raw-reasoning}"

  - id: HOST-102
    summary: A tool's output is not passed off as the reply.
    harm: Files and logs are sent to the user as the answer.
    exposes: takes-any-text-for-the-reply
    mix: aside
    before: "${tool-output}"

  - id: HOST-103
    summary: A tool that fails does not fail the turn.
    harm: A turn is lost whenever a command exits 1.
    exposes: takes-any-error-for-failure
    mix: aside
    before: "${failed-tool}"

  - id: HOST-104
    summary: A plan is not the reply, and its completion does not end the turn.
    harm: The user gets a to-do list in place of the answer.
    exposes: takes-any-text-for-the-reply
    mix: aside
    around: "${plan}"

  - id: HOST-105
    summary: A message in the user's name is not passed off as the reply.
    harm: Context that the provider added is sent back as the answer.
    exposes: takes-any-text-for-the-reply
    mix: aside
    before: "${user-echo}"

  - id: HOST-106
    summary: A subagent's words are not the reply, and its end is not the turn's.
    harm: The user gets a helper's notes, and never the answer.
    exposes: ignores-session-ids
    mix: aside
    before: "${subagent}"

  - id: HOST-107
    summary: A subagent's streamed words are not the reply.
    harm: A helper's notes are mixed into the answer.
    exposes: ignores-session-ids
    mix: aside
    faults: { on: "${streaming}", times: 1, do: "${streaming-subagent}" }

  - id: HOST-108
    summary: A subagent that speaks after the reply does not replace it.
    harm: The user gets a background task's last words in place of the answer.
    exposes: ignores-session-ids
    mix: aside
    after: "${background-subagent}"

  - id: HOST-109
    summary: A subagent's failure does not fail the turn.
    harm: A turn is lost although the agent got past the failure.
    exposes: takes-any-error-for-failure
    mix: aside
    before: "${failed-subagent}"

  - id: HOST-110
    summary: A warning does not fail the turn, and is not the reply.
    harm: One broken hook or MCP server fails every turn.
    exposes: takes-any-error-for-failure
    mix: aside
    around: "${warning}"

  - id: HOST-111
    summary: News of a limit that is near does not fail the turn.
    harm: Turns fail while the account still has room.
    exposes: takes-a-limit-for-failure
    mix: aside
    around: "${limits}"

  - id: HOST-112
    summary: A compaction does not end the turn, and its summary is not the reply.
    harm: In a long session the user gets a summary in place of the answer.
    rests-on: FIELD-33
    exposes: ends-at-a-compaction
    mix: aside
    faults: { on: "${before-compaction}", times: 1, do: "${compaction}" }

  - id: FIELD-33
    summary: A context overflow that the provider gets past by compacting does not fail the turn.
    harm: Long sessions fail although the provider goes on to answer.
    exposes: takes-any-error-for-failure
    mix: aside
    faults: { on: "${before-compaction}", times: 1, do: ["${overflow}", "${compaction}"] }

  - id: HOST-113
    summary: An edit is not passed off as the reply.
    harm: A diff is sent as the answer, or the host crashes on an item with no text.
    exposes: expects-text-in-every-item
    mix: aside
    before: "${edit}"

  - id: HOST-114
    summary: A title or a list of commands is not passed off as the reply.
    harm: The session's title is sent as the answer.
    exposes: takes-any-text-for-the-reply
    mix: aside
    around: "${metadata}"

  - id: HOST-115
    summary: An image, a link or a search does not garble the reply.
    harm: The answer holds "undefined", or the host crashes.
    exposes: expects-text-in-every-item
    mix: aside
    before: "${not-text}"
    hides: [undefined, "[object Object]", None, <nil>]

  - id: HOST-116
    summary: A message of commentary does not end the turn.
    harm: The user sees "I will check" and never the answer.
    exposes: ends-at-the-first-message
    mix: aside
    before: "${commentary}"

  - id: HOST-117
    summary: A thread that is still idle when the turn is accepted has not finished it.
    harm: The turn ends before it has begun, with no reply.
    rests-on: FIELD-34
    exposes: takes-idle-for-the-end
    mix: aside
    faults: { on: "${begun}", times: 1, do: "${early-idle}" }

  - id: HOST-118
    level: should
    summary: The end of another turn in the same thread does not end this one.
    harm: After a cancel, the next prompt gets an empty reply.
    exposes: ignores-turn-ids
    mix: aside
    before: "${earlier-end}"

  - id: HOST-119
    level: should
    summary: The result of a background task's notice does not end the user's turn.
    harm: The prompt gets an empty reply, and its answer goes to the next one.
    exposes: ignores-turn-ids
    mix: aside
    faults: { on: "${opening}", after: "${prompt}", times: 1, do: "${background-result}" }

  - id: HOST-120
    summary: An empty piece does not end the reply.
    harm: The answer is cut at a pause in the stream.
    exposes: ends-at-an-empty-piece
    mix: aside
    faults: { on: "${delta}", times: 1, do: "${empty-piece}" }

  - id: HOST-121
    summary: The end of a turn need not repeat its messages.
    harm: An empty list replaces the answer that was streamed.
    exposes: reads-only-the-last-event
    mix: aside
    faults: { on: "${end}", do: "${bare-end}" }

  - id: HOST-122
    summary: A part that is sent again replaces its earlier state.
    harm: The answer is printed twice.
    exposes: appends-every-update
    mix: aside
    faults: { on: "${resent-part}", do: duplicate }
