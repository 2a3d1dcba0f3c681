# When the server died, a request that was waiting on it stayed open. Running the script again
# instead is no cure: it may already have called tools.
format: 1
id: CELL-10
summary: Killing the server fails the open request at once.
steps:
  - cell-execute: { as: x, session: s, source: "await new Promise(() => {})", yield_time: 60s }
  - expect: { event: { notice: { method: cell/started } } }
  - expect: { process: cell-host, is: { pid: { $save: first_pid } } }
  - moment: killed
  - kill: cell-host
  - expect: { result: x, error: { code: cell-host-failed, message: { $contains: cell host } }, within: 5s, since: killed }
