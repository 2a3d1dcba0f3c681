format: 1
id: ACP-MODEL-2
summary: A turn ends after one 429 from the model, by a retry or by an error.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: One busy moment at the model leaves the thread busy for good.
after: connected
broken-by: { on: { reply-to: { method: session/prompt } }, do: { exit: 1 } }
steps:
  - new-session
  - begin: { acts: [ { fail: { status: 429, times: 1 } }, { say: Done } ] }
  - allow-backoff
  - answered: prompt
