# yaml-language-server: $schema=../sessim.schema.json
#
# Make this your own code's story. `sessim list steps` shows the words.
format: 1
id: first
summary: Two additions both count.
steps:
  # With `as`, a step does not wait for its reply, so these two may overlap.
  - add: { amount: 1, as: one }
  - add: { amount: 2, as: two }
  - expect: { result: one }
  - expect: { result: two }
  - total: {}
    ok: 3
