format: 1
id: ACP-TURN-10
summary: A reply of 1 MiB arrives whole.
level: should
rests-on: Hosts that show generated files. ACP sets no size
harm: A long answer is cut short without a word.
after: connected
broken-by:
  on: { provider: { params: { update: { sessionUpdate: agent_message_chunk } } } }
  do: { set: { /params/update/content/text: short } }
steps:
  - new-session
  # In a code block, since some agents stop a model that repeats itself in prose.
  - begin: { acts: [ { say: "```\n" }, { say: { $repeat: x, size: 1MiB } }, { say: "\n```\nThe end." } ] }
  - expect: { result: prompt, ok: { stopReason: end_turn } }
  - wait: 100ms
  - said: { is: { $and: [ { $contains: The end. }, { $len: { $gt: 1MiB } } ] } }
