# A provider that shares the login waits for the caller's refresh, and must hear why if none comes.
format: 1
id: RUN-27
summary: A shared login is lent once the caller has renewed it, and refused if that fails or the login has changed.
like: CRED-5
vars:
  asked: { expect: { event: { callback: { method: login/refresh, params: { file: { $ends: home/.codex/auth.json } } } } } }
  go: { tell: { to: agent } }
  lent:
    - expect: { event: agent.paused }
    - expect: { file: sandboxes/box/home/auth.json, json: { tokens: { refresh_token: refresh-0200 } } }
    - tell: { to: agent }
sweep:
  case:
    - name: renewed
      steps:
        - $go
        - $asked
        # Longer than one call to the sandbox waits for news.
        - wait: 6s
        - write: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" }
        - reply: { callback: login/refresh, result: {} }
        - $lent
      is: { status: succeeded }
    - name: renewed-already
      steps: [{ write: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" } }, $go, $lent]
      is: { status: succeeded }
    - name: no-answer
      steps: [$go, $asked]
      is: { error: { message: { $contains: did not refresh in time } } }
    - name: logged-out
      steps: [{ remove: home/.codex/auth.json }, $go]
      is: { error: { message: { $contains: is logged out } } }
    - name: other-account
      steps: [{ write: { file: home/.codex/auth.json, json: { tokens: { account_id: bob, refresh_token: refresh-of-bob } } } }, $go]
      is: { error: { message: { $contains: not logged in to this run's account } } }
given:
  settings: { runs: { lock_timeout: 8s } }
  sandboxes:
    box: { agent: [{ call: { method: ping } }, pause, refresh, pause] }
steps:
  - answer: { callback: run/call, result: pong }
  - run: { as: r, sandbox: box, share_login: true }
  - expect: { event: agent.answered, is: { status: 200, body: pong } }
  - expect: { event: agent.paused }
  - ${case.steps}
  - expect: { result: r, ok: $case.is }
  - expect: { file: sandboxes/box/home/auth.json, exists: false }
