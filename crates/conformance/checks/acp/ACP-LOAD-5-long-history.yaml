format: 1
id: ACP-LOAD-5
summary: No frame of a replay is much larger than the largest message.
level: should
rests-on: 'Hosts with a frame limit: 1 MiB is common'
harm: The thread cannot be opened once its history has outgrown the host's limit.
after: connected
broken-by: { on: { reply-to: { method: session/load } }, do: { pad: 2MiB } }
steps:
  - needs-load
  - new-session
  - repeat:
      times: 3
      steps:
        - begin: { acts: [ { say: "```\n" }, { say: { $repeat: x, size: 400KiB } }, { say: "\n```" } ] }
        - expect: { result: prompt }
  - close-if-offered
  - load
  - never: { event: { frame: { stream: stdout, size: { $gt: 1MiB } } }, since: loading, for: 200ms }
