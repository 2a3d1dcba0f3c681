format: 1
id: CLAUDE-RESUME-1
summary: A session can be resumed by a new process, under the same id.
level: must
rests-on: The Agent SDK's reference, `resume` and `forkSession`
harm: Every restart costs the conversation.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, launch: 2, do: { patch: { session_id: another } } }
steps:
  - turn: The word is walrus
  - assert: { value: "${result.session_id}", is: { $save: session } }
  - stop
  - connect: { args: [--resume, "${session}"] }
  - remembers: walrus
  - assert: { value: "${result.session_id}", is: "${session}" }
