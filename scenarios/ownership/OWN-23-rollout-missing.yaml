# No key may be typed until the thread's own rollout is there, in this account's Codex home.
format: 1
id: OWN-23
summary: A late rollout is waited for; one for another thread or another account never counts.
like: OWN-1
vars:
  header: '{"type":"session_meta","payload":{"id":"0199a213-81c0-7800-8aa1-bbab2a035a53"}}'
  refused:
    - expect: { result: x, error: proof-failed, at: 15s }
    - never: { pty-write: {} }
sweep:
  case:
    - name: late
      file: ${rollout}
      text: ${header}
      then: [{ expect: { result: x, ok: { status: live }, not-before: 2s } }]
    - name: other-header
      file: ${rollout}
      text: '{"type":"session_meta","payload":{"id":"0199a213-81c0-7800-8aa1-000000000002"}}'
      then: ${refused}
    - name: other-account
      file: other/${rollout}
      text: ${header}
      then: ${refused}
steps:
  - remove: ${rollout}
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - never: { event: { pty-write: {} }, for: 2s }
  - write: { file: $case.file, text: $case.text }
  - ${case.then}
