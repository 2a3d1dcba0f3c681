format: 1
id: ACP-ARCHIVE-6
summary: A deleted session is under no archive filter.
level: should
rests-on: A draft of ACP v1, Session List
harm: A thread that the user deleted is only hidden.
covers: [ACP-ARCHIVE-006]
after: connected
broken-by: { on: { host: { method: session/delete } }, do: { patch: { method: session/archive } } }
steps:
  - needs-session-capability: archive
  - needs-session-capability: delete
  - listed-session: erased
  - delete
  - for-each:
      value: [exclude, include, only]
      var: filter
      steps: [ { call: { session/list: { cwd: "${root}/erased", archived: $filter } }, ok: { sessions: [] } } ]
