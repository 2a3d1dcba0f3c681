# Trouble on the way to one sandbox must hold up nothing else, and must not cost the login.
format: 1
id: STORY-cut-link-during-cell
summary: A cell runs on while the sandbox's link is slow or cut, and the credential still comes home.
like: CRED-14
sweep:
  link:
    - { name: slow, do: { delay: 200ms }, times: always, result: { status: succeeded } }
    - { name: reset-twice, do: { error: ECONNRESET }, times: 2, result: { status: succeeded } }
    - { name: silent-once, do: stall, times: 1, result: { status: succeeded } }
given:
  settings: { runs: { link_silence: 1s, link_timeout: 3s } }
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - cell-execute: { as: cell, session: s, source: "text(await tools.ask({}))", tools: [{ name: ask }] }
  - expect: { event: { callback: { method: tool/call } } }
  - fault: { by: sandbox, before: tcp-write, times: "${link.times}", do: "${link.do}" }
  - tell: { to: agent }
  - reply: { callback: tool/call, result: answered }
  - expect: { result: cell, ok: { state: result, output: [answered] }, within: 150ms }
  - expect: { result: r, ok: "${link.result}" }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - heal

  # Cut for longer than the runtime waits: the run fails, and is torn down once the link is back.
  - sandboxes: { box: { agent: [{ write: { home/auth.json: "${at3}" } }, pause] } }
  - run: { as: cut, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - fault: { by: runtime, before: tcp-connect, times: always, do: { error: ETIMEDOUT } }
  - cell-execute: { session: s, source: "text(6 * 7)" }
    ok: { output: ["42"] }
  - expect: { result: cut, error: { code: sandbox-unreachable } }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - heal
  - expect: { event: { notice: { method: run/recovered } }, within: 10s }
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
  - expect: { process: agent, is: { alive: false } }
