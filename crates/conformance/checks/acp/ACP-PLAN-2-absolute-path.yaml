format: 1
id: ACP-PLAN-2
summary: The path of a Markdown plan is absolute.
level: must
rests-on: ACP v1, Overview, "Argument requirements"
harm: The host cannot open the plan's file.
covers: [ACP-PLAN-003]
after: full-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: plan_update } } } }
  do: { set: { /params/update/plan: { type: markdown, planId: p, content: A plan, path: PLAN.md } } }
steps:
  - needs-update: plan_update
  - never: { notice: { params: { update: { plan: { path: { $and: [ { $type: string }, { $not: $absolute } ] } } } } } }
