# An adoption's last write reported an error but had landed, and taking it back failed too. The lease
# was then live on a pane that nothing was bound to, and no other attempt could replace it.
format: 1
id: REG-ownership-2
summary: A live lease that a failed adoption could not take back is recovered.
given:
  panes: { p: {} }
steps:
  - fault: { actor: x, before: { file-sync: "*/leases" }, nth: 3, do: { error: EIO } }
  - fault: { actor: x, before: { rename: "*/leases/*" }, nth: 4, do: { error: EIO } }
  - adopt: { as: x, session: s, pane: p }
  - expect: { result: x, error: store }
  - wait: 11s
  - list-panes: {}
    ok: { panes: [{ binding: { session: s, fence: 1, state: settled } }] }
