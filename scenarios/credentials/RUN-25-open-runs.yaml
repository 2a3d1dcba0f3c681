# An open run blocks its sandbox. Only work that can still be brought home is worth that.
format: 1
id: RUN-25
summary: A run stays open while its work is stranded, but not for a bridge that will not stop or a sandbox that has gone.
like: CRED-14
vars:
  crash:
    - run: { as: r, sandbox: box, bridge: true }
    - expect: { event: agent.paused }
    - kill: runtime
sweep:
  case:
    - name: stranded
      steps:
        - run: { as: r, sandbox: box }
        - expect: { event: agent.paused }
        - fault: { by: sandbox, before: [{ file-read: "*/home/auth.json" }, { list-dir: "*/box/workspace" }], times: always, do: { error: EIO } }
        - tell: { to: agent }
        - expect: { result: r, error: { code: restore-failed, message: { $contains: home/auth.json } } }
        - expect: { event: { log: { message: the workspace was not restored either } } }
        - run: { sandbox: box }
          error: { code: unfinished-run, message: { $contains: "restore-failed: restore: home/auth.json" } }
        - expect: { file: runtime/store/runs/box.json, json: { record: { open: true } } }
        - heal
        - expect: { event: { notice: { method: run/recovered } } }
    - name: bridge-stays
      steps:
        - $crash
        - fault: { by: sandbox, before: { remove: "*/bridge.url" }, times: always, do: { error: EROFS } }
        - restart: runtime
        - expect: { event: { notice: { method: run/recovered } }, within: 1s }
    - name: clock-set-back
      steps:
        - $crash
        - expect: { file: runtime/store/runs/box.json, json: { record: { epoch: { $save: epoch } } } }
        - clock: { step: -1h }
        - restart: runtime
        - expect: { event: { notice: { method: run/recovered } }, within: 1s }
        - sandboxes: { box: { agent: [] } }
        - run: { sandbox: box }
          ok: { status: succeeded }
        - expect: { file: runtime/store/runs/box.json, json: { record: { epoch: { $gt: $epoch } } } }
    - name: slow-at-exit
      steps:
        - run: { as: r, sandbox: box }
        - expect: { event: agent.paused }
        # Runs get 5 s to shut down, and open requests 5 s more.
        - fault: { by: sandbox, before: { file-read: "*/home/auth.json" }, do: { delay: 7s } }
        - close: runtime
        - expect: { result: r, ok: { error: { code: cancelled } } }
    - name: sandbox-gone
      steps:
        - $crash
        - kill: agent
        - kill: sandbox
        - remove: sandboxes/box
        - sandboxes: {}
        - restart: runtime
        - run: { sandbox: box }
          error: no-sandbox
        - expect: { events: { log: { message: an open run's sandbox has gone } }, count: 1 }
        - never: { notice: { method: run/recovered } }
steps:
  - ${case.steps}
  - expect: { file: runtime/store/runs/box.json, json: { record: { open: false } } }
