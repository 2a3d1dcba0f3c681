# The sandbox could not carry out a stop, and INV-10 wanted a teardown all the same. That would collect
# from under a running provider. The run stays open, and the next one stops it and tears it down.
format: 1
id: REG-credentials-1
summary: A run whose stop fails reports that, and is torn down before the next.
steps:
  - sandboxes: { box: { agent: [{ sleep: 1h }] } }
  - run: { sandbox: box, as: x }
  - expect: { event: { spawn: { name: agent } } }
  - kill: sandbox
  - sandboxes: {}
  - fault: { by: sandbox, before: { file-read: sandboxes/box/run }, do: { error: EIO } }
  - cancel-run: { sandbox: box }
  - expect: { result: x, error: io }
  - never: { sandbox.call: { op: download } }
  - sandboxes: { box: { agent: [] } }
  - run: { sandbox: box }
    ok: { status: succeeded }
