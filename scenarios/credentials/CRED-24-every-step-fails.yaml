# The first failure is the one raised, but the others must be neither skipped nor silent.
format: 1
id: CRED-24
summary: All three teardown steps run and fail; the first error is raised and the rest are logged.
like: CRED-1
steps:
  - fault: { by: sandbox, before: { file-read: "*/instructions/AGENTS.md" }, do: { error: EIO } }
  - fault: { by: sandbox, before: { remove: "*/bridge.url" }, do: { error: EROFS } }
  - fault: { by: sandbox, before: { list-dir: "*/box/workspace" }, nth: 2, do: { error: EACCES } }
  - run: { sandbox: box, instructions: rules, bridge: true }
    error: { code: collect-failed }
  - expect:
      events: { sandbox.call: { error: io } }
      are: [{ path: instructions }, { op: bridge-stop }, { path: workspace }]
  - expect: { event: { log: { fields: { step: bridge-stop, error: { message: { $contains: Read-only } } } } } }
  - expect: { event: { log: { fields: { step: restore, error: { message: { $contains: Permission denied } } } } } }
