format: 1
id: OPENCODE2-INBOX-4
summary: A prompt that is sent again with its id is held once.
level: should
rests-on: Hosts that repeat a call whose answer was lost
harm: The model gets the message twice.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { remove: /body/id }
steps:
  - new-session
  - prompt: { resume: false }
  - prompt: { resume: false }
  - inbox: { $len: 1 }
