format: 1
id: ACP-WIRE-14
summary: A request of 2 MiB is answered.
level: should
rests-on: Hosts that attach a file or an image to a request
harm: The request is dropped or the agent dies, where an error would at least tell the user.
after: connected
broken-by: { on: { host: { params: { _meta: $any } } }, do: { exit: 1 } }
steps:
  - call:
      session/new: { cwd: $workspace, mcpServers: [], _meta: { padding: { $repeat: x, size: 2MiB } } }
      as: large
  - answered: large
