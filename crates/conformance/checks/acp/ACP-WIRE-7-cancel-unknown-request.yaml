format: 1
id: ACP-WIRE-7
summary: The agent goes on serving after `$/cancel_request` for a request it never had.
level: must
rests-on: ACP v1, Cancellation
harm: A cancel that loses its race with the response takes every session down.
covers: [ACP-JSONRPC-006]
after: connected
broken-by: { on: { host: { method: $/cancel_request } }, do: { exit: 1 } }
steps:
  - notify: { $/cancel_request: { requestId: 99999 } }
  - new-session
