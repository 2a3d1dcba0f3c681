format: 1
id: ACP-CHILD-6
summary: A child's directories are absolute.
level: must
rests-on: 'The ACP v1 schema, SubagentUpdate: `cwd` and `additionalDirectories`'
harm: The host resolves the child's files in the wrong place.
covers: [ACP-SUBAGENT-006]
after: full-tour
broken-by: { on: { provider: { params: { update: { cwd: $any } } } }, do: { set: { /params/update/cwd: workspace } } }
steps:
  - needs-children
  - never:
      notice:
        params:
          update: { sessionUpdate: subagent_update, cwd: { $and: [ { $type: string }, { $not: $absolute } ] } }
  - never:
      notice:
        params:
          update: { sessionUpdate: subagent_update, additionalDirectories: { $contains: { $not: $absolute } } }
