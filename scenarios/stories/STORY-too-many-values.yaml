# Parsed JSON takes far more memory than its text, so a line of commas could exhaust the runtime.
format: 1
id: STORY-too-many-values
summary: A line may have 2,000,000 values, and the commas in its texts are none.
vars:
  # The brace and the comma begin two values. Neither escape in the text is its end.
  start: '{"id": "x\"y\\",'
sweep:
  case:
    # These two are not JSON, so that the parser need not build the values of the one that reaches it.
    - { name: at-the-limit, before: "", commas: 1999998, after: "", says: key must be a string }
    - { name: past-it, before: "", commas: 1999999, after: "", says: limit of 2000000 values }
    - { name: in-a-text, before: '"method": "dance", "params": "\"', commas: 2000001, after: '"}', says: no request is called dance }
steps:
  - start: { program: runtime }
  - send: { to: runtime, text: { $join: [$start, $case.before, { $repeat: ",", times: $case.commas }, $case.after] } }
  - expect: { event: { frame: { stream: stdout } }, is: { json: { error: { message: { $contains: $case.says } } } } }
