# A model may say the very words that its Codex did not get.
format: 1
id: PROOF-13
summary: Only a message of the user's confirms a prompt, and the wait for one lasts as long as `proof_timeout`.
after: OWN-1
given:
  scripts: { codex: { otherwise: [{ say: Run the tests }] } }
  settings: { ownership: { proof_timeout: 1s } }
steps:
  - tell: { to: p, set: { keeps-last: 9 } }
  - terminal-prompt: { as: x, session: s, text: Run the tests }
  - expect: { event: { tui.turn: { text: the tests } }, as: sent }
  - expect: { result: x, error: prompt-unconfirmed, since: sent, not-before: 1s, within: 1300ms }
  - expect: { file: $rollout, text: { $contains: '"text":"Run the tests"' } }
