format: 1
id: ACP-MODEL-3
summary: A turn ends after the model's stream breaks off once, by a retry or by an error.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: A dropped connection leaves the thread busy for good.
after: connected
broken-by: { on: { reply-to: { method: session/prompt } }, do: { exit: 1 } }
steps:
  - new-session
  - begin: { acts: [ { say: Half a }, cut-off ] }
  - model: { otherwise: { say: A whole reply } }
  - allow-backoff
  - answered: prompt
