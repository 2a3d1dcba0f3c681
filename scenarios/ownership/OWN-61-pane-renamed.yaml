# A UI that reloads may number its panes afresh. The mark and the saved layout have the name that counts.
format: 1
id: OWN-61
summary: A recovered owner keeps the pane of its mark, whatever the UI calls that pane now.
after: OWN-1
steps:
  - get-owner: { session: s }
    ok: { owner: { place: { incarnation: { $save: incarnation }, handle: { $save: handle } } } }
  - answer:
      callback: ui/list-panes
      result:
        panes:
          - { pane: renamed, tab: tab-p, leaf: new-leaf, pty: p, incarnation: $incarnation, handle: $handle,
              view: terminal, revealed: true, columns: 120, rows: 40 }
        layout: [{ pane: p, tab: tab-p, pty: p }]
  - recover-owner: { session: s }
    ok: { status: live, owner: { place: { pane: p, leaf: new-leaf } } }
