format: 1
id: OPENCODE-SESSION-6
summary: The history is in order, and `limit` keeps its newest messages.
level: should
rests-on: Hosts that catch up after a gap in the event stream
harm: A host that catches up misses the answer, or shows it above the prompt.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /message } } }
  do: { set: { /body/0/info/role: user } }
steps:
  - open
  - begin
  - idle
  - history: { $and: [{ $first: { info: { role: user } } }, { $last: { info: { role: assistant } } }] }
  - http: { get: "/session/${session}/message?limit=1" }
    ok: { body: [{ info: { role: assistant } }] }
