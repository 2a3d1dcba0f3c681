format: 1
id: CLAUDE-CONTROL-2
summary: A control request of an unknown kind gets an error, and the session goes on.
level: should
rests-on: SDKs that are newer than the provider
harm: One new call hangs or ends the session.
after: connected
alone: true
broken-by: { on: { provider: { response: { subtype: error } } }, do: { patch: { response: { subtype: success } } } }
steps:
  - control: { id: new, request: { subtype: sessim_unknown }, is: { subtype: error, error: { $type: string } } }
  - turn: Say something
