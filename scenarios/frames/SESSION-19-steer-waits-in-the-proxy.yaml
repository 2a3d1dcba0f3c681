# A message waited in the proxy's queue when the proxy ended, and nobody heard of it until the session was opened again.
format: 1
id: SESSION-19
summary: A message that waits in a lost proxy is sent by a new one unasked, and is reported at a stop.
sweep:
  case:
    - name: lost
      steps: [{ kill: proxy }]
      told: { method: turn/text, params: { text: For those too. } }
    - name: stopped
      steps: [{ stop-session: { session: s } }]
      told: { method: prompt/undelivered, params: { message: B, maybe_delivered: true } }
given:
  scripts:
    opencode: { turns: [{ when: lorries, do: [{ say: For those too. }] }, { when: bridge, do: [{ say: Well }, stall] }] }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Is the bridge safe? }
  - expect: { event: { notice: { method: turn/text } } }
  - prompt: { session: s, message: B, text: For lorries? }
    ok: { status: steered }
  - ${case.steps}
  - expect: { event: { notice: $case.told }, within: 10s }
