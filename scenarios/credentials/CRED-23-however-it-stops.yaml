# A provider may refresh its login and then fail. The user needs that login all the same.
format: 1
id: CRED-23
summary: Teardown waits for a provider that fails, times out or is killed, and installs its credential.
like: CRED-5
sweep:
  case:
    - { name: exits-1, timeout: 1m, steps: [{ tell: { to: agent } }], error: { code: provider-failed, message: gave up } }
    - { name: times-out, timeout: 2s, steps: [], error: { code: timeout } }
    - { name: killed, timeout: 1m, steps: [{ kill: agent }], error: { code: provider-failed, message: { $contains: KILL } } }
    - { name: cancelled, timeout: 1m, steps: [{ cancel-run: { sandbox: box } }], error: { code: cancelled } }
given:
  sandboxes:
    box: { agent: [ignore-term, { write: { home/auth.json: "${at2}" } }, pause, { stderr: gave up }, { exit: 1 }] }
steps:
  - run: { as: r, sandbox: box, timeout: "${case.timeout}" }
  - expect: { event: { agent.paused: {} } }
  - ${case.steps}
  - expect: { result: r, ok: { status: failed, error: "${case.error}" } }
  - expect: { order: [{ exit: {}, by: agent }, { sandbox.call: { op: download, path: instructions } }] }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
